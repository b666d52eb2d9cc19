"""Logs, scores and human grades from the viewer's own machine. A missing lake begins here."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pipelines.progress import Progress
from verdictlake.pages.kit import jobs, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import ALL_TIME, Visit
from verdictlake.wording import counted
from warehouse.errors import VerdictlakeError

_OUR_FOLDER = re.compile(r"\S*verdictlake-\w+[/\\]upload[/\\](\d+[/\\])?")
_FIELDS = {
    "--map": "Columns", "--format": "Format", "--date-order": "Date order", "--decimal": "Decimal",
    "--encoding": "Encoding",
}  # fmt: skip
_OPTION = re.compile("|".join(_FIELDS))
_KINDS = {"logs": "Run logs", "scores": "Scores made elsewhere", "grades": "Human grades"}
_ADVICE = {
    "logs": "Traces, chat transcripts, exports from other tools, CSV or Parquet: the format is recognised. "
    "Reading a file again adds nothing. A run with no time of its own falls on today.",
    "scores": "One row per verdict: run_id, judge, rubric, score from 0 to 1, and optionally reasoning "
    "and graded_at.",
    "grades": "One row per grade: run_id, reviewer, stars from 1 to 5, and optionally rubric and note.",
}


def show(visit: Visit) -> None:
    if visit.lake.exists():
        kind = ui.url_tabs("kind", _KINDS)
    else:
        kind = "logs"
        ui.notice(
            f"There is no lake at {visit.lake.path} yet. Upload your agent's logs to start one.\n"
            "To look around with sample data first, run: verdictlake demo"
        )
    if not visit.viewer.is_admin:
        ui.empty("Only an admin can upload", "Ask one to add the files, or to make you an admin.")
        return
    ui.text(_ADVICE[kind], muted=True)
    files = _choose_files(kind)
    read = {"logs": _log_reader, "scores": _score_reader, "grades": _grade_reader}[kind](visit)
    key = f"upload:{kind}"
    if st.button("Read the files", type="primary", disabled=not files or jobs.is_running(key)):
        visit.require_admin()
        jobs.start(key, "Reading", lambda progress: _read_saved(files, read, progress))
    for result in jobs.watch(key, keeps_messages=False) or ():
        _report(visit, result, kind)


def _choose_files(kind: str) -> list[UploadedFile]:
    if kind != "logs":
        return st.file_uploader("Files", accept_multiple_files=True, key=f"files:{kind}")
    files, folder = st.columns(2)
    return [
        *files.file_uploader("Files", accept_multiple_files=True, key="files:logs"),
        *folder.file_uploader("Or a whole folder", accept_multiple_files="directory", key="folder"),
    ]


Reader = Callable[[list[Path], Progress], list[Any]]


def _log_reader(visit: Visit) -> Reader:
    from pipelines.ingest.formats import all_formats

    with st.container(horizontal=True):
        agent = st.text_input("Agent", placeholder="As logged, else the file's name")
        name = st.selectbox("Format", sorted(all_formats()), None, placeholder="Recognise it")
        pairs = st.text_input("Columns", placeholder="Of a table: input=Question, output=Reply")
    spelling = _choose_spelling(has_decimals=True)

    def read(paths: list[Path], progress: Progress) -> list[Any]:
        columns = _columns(pairs)
        result = visit.lake.ingest(
            paths, agent=agent.strip() or None, format=name, map=columns, progress=progress, **spelling
        )
        if result.added or result.updated:
            subject = paths[0].name if len(paths) == 1 else counted(len(paths), "upload")
            visit.audit("logs uploaded", subject, added=result.added, updated=result.updated)
        return [result]

    return read


def _score_reader(visit: Visit) -> Reader:
    pairs = st.text_input("Columns", placeholder="If they have other names: run_id=Ticket, score=Mark")
    spelling = _choose_spelling()
    return lambda paths, progress: [
        visit.lake.import_scores(path, map=_columns(pairs), progress=progress, **spelling) for path in paths
    ]


def _grade_reader(visit: Visit) -> Reader:
    pairs = st.text_input("Columns", placeholder="If they have other names: run_id=Ticket, stars=Mark")
    spelling = _choose_spelling()
    is_random = st.checkbox("The graded runs were drawn at random")
    return lambda paths, _: [
        visit.lake.import_grades(path, random=is_random, map=_columns(pairs), **spelling) for path in paths
    ]


def _choose_spelling(*, has_decimals: bool = False) -> dict[str, Any]:
    with st.expander("How the files spell things"), st.container(horizontal=True):
        spelling = {
            "date_order": st.selectbox("Date order", ["dmy", "mdy"], None, placeholder="Work it out"),
            "encoding": st.text_input("Encoding", placeholder="utf-8").strip() or None,
        }
        if has_decimals:
            spelling["decimal"] = st.selectbox("Decimal", ["point", "comma"], None, placeholder="Work it out")
    return spelling


def _columns(text: str) -> dict[str, str] | None:
    pairs = [pair.partition("=") for pair in text.split(",") if pair.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise VerdictlakeError("Write the columns as FIELD=COLUMN, with commas between. Nothing was read.")
    return {field.strip(): column.strip() for field, _, column in pairs} or None


def _read_saved(files: Sequence[UploadedFile], read: Reader, progress: Progress) -> list[Any]:
    """Lay the files out as they were, since a file's name, or else its folder's, may name the agent."""
    with TemporaryDirectory(prefix="verdictlake-") as temporary:
        paths: dict[Path, None] = {}
        for place, file in enumerate(files):
            top, *inside = (part for part in re.split(r"[/\\:]", file.name) if part.strip("."))
            # Files chosen one by one may share a name, so each has a folder.
            chosen = Path(temporary, "upload", "" if inside else str(place), top)
            paths[chosen] = None
            path = chosen.joinpath(*inside)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.getbuffer())
        try:
            return read(list(paths), progress)
        except VerdictlakeError as error:
            raise VerdictlakeError(_as_uploaded(str(error))) from error


def _as_uploaded(message: str) -> str:
    """Speak of the viewer's files and this page's fields, not of our copies and the command's options."""
    return _OPTION.sub(lambda option: f"“{_FIELDS[option[0]]}”", _OUR_FOLDER.sub("", message))


def _report(visit: Visit, result: Any, kind: str) -> None:
    noun = {"logs": "run", "scores": "score", "grades": "grade"}[kind]
    counts = {
        "updated": getattr(result, "updated", 0),
        "already there": result.unchanged,
        "rejected": result.rejected,
    }
    parts = [f"{counted(result.added, noun)} added", *(f"{n:,} {what}" for what, n in counts.items() if n)]
    next_step = ("See the judges' agreement", visit.link("judge", window=ALL_TIME, judge=None))
    actions = [
        ("See the runs", visit.link("runs", show="all")),
        ("Grade them", visit.link("evaluators")) if kind == "logs" else next_step,
    ]
    message = "\n".join([", ".join(parts) + ".", *getattr(result, "notes", ())])
    ui.notice(_as_uploaded(message), "warning" if result.rejected else "success", *actions)
    if result.rejects:
        ui.table(
            ["File", "Line", "Why it was not read"],
            ([_as_uploaded(each.file), each.line, _as_uploaded(each.reason)] for each in result.rejects),
        )


PAGE = Page("Import", "import", show, ":material/upload:", 80, needs_lake=False)
