"""Logs, scores and human grades from the viewer's own machine. A missing lake begins here."""

from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pipelines.progress import Progress
from verdictlake.pages.kit import jobs, ui
from verdictlake.pages.kit.page import Page
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted
from warehouse.errors import VerdictlakeError

_KINDS = {"logs": "Run logs", "scores": "Scores made elsewhere", "grades": "Human grades"}
_ADVICE = {
    "logs": "Traces, chat transcripts, exports from other tools, CSV or Parquet: the format is recognised. "
    "Reading a file again adds nothing.",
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
    files, folder = st.columns(2)
    chosen = files.file_uploader("Files", accept_multiple_files=True, key=f"files:{kind}")
    held = folder.file_uploader("Or a whole folder", accept_multiple_files="directory", key=f"folder:{kind}")
    return [*chosen, *(file for file in held if not _is_hidden(file.name))]


def _is_hidden(path: str) -> bool:
    return any(part.startswith(".") for part in PureWindowsPath(path).parts[1:])


Reader = Callable[[list[Path], Progress], list[Any]]


def _log_reader(visit: Visit) -> Reader:
    from pipelines.ingest.formats import all_formats

    with st.container(horizontal=True):
        agent = st.text_input("Agent", placeholder="As logged, else the file's name")
        name = st.selectbox("Format", sorted(all_formats()), None, placeholder="Recognise it")
        pairs = st.text_input("Columns of a table", placeholder="input=Question, output=Reply")
    with st.expander("How the files spell things"), st.container(horizontal=True):
        spelling: dict[str, Any] = {
            "date_order": st.selectbox(
                "Dates such as 01/02/2026", ["dmy", "mdy"], None, placeholder="Work it out"
            ),
            "decimal": st.selectbox("Decimal sign", ["point", "comma"], None, placeholder="Work it out"),
            "encoding": st.text_input("Encoding", placeholder="utf-8").strip() or None,
        }

    def read(paths: list[Path], progress: Progress) -> list[Any]:
        columns = _columns(pairs)
        result = visit.lake.ingest(
            paths, agent=agent.strip() or None, format=name, map=columns, progress=progress, **spelling
        )
        if result.added or result.updated:
            subject = paths[0].name if len(paths) == 1 else counted(len(paths), "file")
            visit.audit("logs uploaded", subject, added=result.added, updated=result.updated)
        return [result]

    return read


def _score_reader(visit: Visit) -> Reader:
    return lambda paths, progress: [visit.lake.import_scores(path, progress=progress) for path in paths]


def _grade_reader(visit: Visit) -> Reader:
    is_random = st.checkbox("The graded runs were drawn at random")
    return lambda paths, _: [visit.lake.import_grades(path, random=is_random) for path in paths]


def _columns(text: str) -> dict[str, str] | None:
    pairs = [pair.partition("=") for pair in text.split(",") if pair.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise VerdictlakeError("Write the columns as FIELD=COLUMN, with commas between. Nothing was read.")
    return {field.strip(): column.strip() for field, _, column in pairs} or None


def _read_saved(files: Sequence[UploadedFile], read: Reader, progress: Progress) -> list[Any]:
    with TemporaryDirectory(prefix="verdictlake-upload-") as folder:
        # A file keeps its name, which may name the agent. Two files may share one, so each has a folder.
        paths = [
            Path(folder, str(place), PureWindowsPath(file.name).name) for place, file in enumerate(files)
        ]
        for path, file in zip(paths, files, strict=True):
            path.parent.mkdir()
            path.write_bytes(file.getbuffer())
        return read(paths, progress)


def _report(visit: Visit, result: Any, kind: str) -> None:
    noun = {"logs": "run", "scores": "score", "grades": "grade"}[kind]
    counts = {
        "updated": getattr(result, "updated", 0),
        "already there": result.unchanged,
        "rejected": result.rejected,
    }
    parts = [f"{counted(result.added, noun)} added", *(f"{n:,} {what}" for what, n in counts.items() if n)]
    actions = [("See the runs", visit.link("runs", show="all")), ("Grade them", visit.link("evaluators"))]
    message = "\n".join([", ".join(parts) + ".", *getattr(result, "notes", ())])
    ui.notice(message, "warning" if result.rejected else "success", *actions[: 2 if kind == "logs" else 1])
    if result.rejects:
        ui.table(
            ["File", "Line", "Why it was not read"],
            ([Path(each.file).name, each.line, each.reason] for each in result.rejects),
        )


PAGE = Page("Import", "import", show, ":material/upload:", 80, needs_lake=False)
