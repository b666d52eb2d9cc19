"""Runs the manual's commands and examples, page by page, beside a small demo lake."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import verdictlake
from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^(?P<skip><!-- not run: [^\n]+ -->\n)?"
    r'```(?P<language>\w*)(?: title="(?P<file>[^"]+)")?\n(?P<text>.*?)^```',
    re.MULTILINE | re.DOTALL,
)


def script_of(page):
    """Give one Python program that writes the page's files and runs its blocks, in order."""
    lines = []
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        text = block["text"]
        if block["file"]:
            lines.append(f"_Path({block['file']!r}).parent.mkdir(parents=True, exist_ok=True)")
            lines.append(f"_Path({block['file']!r}).write_text({text!r}, encoding='utf-8')")
        elif not block["skip"] and block["language"] == "python":
            lines.append(text)
        elif (
            not block["skip"] and block["language"] == "sh" and re.search("^verdictlake", text, re.MULTILINE)
        ):
            lines.append(f"_run(['bash', '-ec', {text!r}], check=True)")
    return "\n".join(lines)


@pytest.fixture(scope="session")
def demo_lake(tmp_path_factory):
    return verdictlake.demo(tmp_path_factory.mktemp("docs") / "lake", days=60, runs_per_day=30).path


@pytest.mark.parametrize("page", [page for page in PAGES if script_of(page)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, demo_lake, tmp_path):
    shutil.copytree(demo_lake, tmp_path / "lake")
    preamble = "from pathlib import Path as _Path\nfrom subprocess import run as _run\n"
    (tmp_path / "examples.py").write_text(preamble + script_of(page), encoding="utf-8")
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "examples.py"],
        cwd=tmp_path,
        env=os.environ | {"PATH": search_path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_to_files(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []
