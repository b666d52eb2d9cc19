import subprocess
import sys

import pytest

import verdictlake
from tests.support.paths import SHARED_DATA


@pytest.fixture(autouse=True)
def _no_ambient_lake(monkeypatch):
    monkeypatch.delenv("VERDICTLAKE_LAKE", raising=False)


@pytest.fixture
def lake(tmp_path):
    return verdictlake.Lake(tmp_path / "lake")


@pytest.fixture
def cli(lake, tmp_path):
    """Run the real command on the test's lake, and check its exit code."""

    def run(*arguments, exit_code=0, **options):
        command = [sys.executable, "-m", "verdictlake", "--lake", lake.path, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, **options)
        assert done.returncode == exit_code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("The public sample files are not beside this checkout, in ../shared/data.")
    return SHARED_DATA
