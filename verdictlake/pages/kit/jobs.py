"""Long work, in a thread that outlives reruns and changes of page."""

from collections.abc import Callable
from contextvars import copy_context
from threading import Thread
from typing import Any

import streamlit as st

from pipelines.progress import Progress
from verdictlake.pages.kit import errors, ui

_POLL_SECONDS = 0.5


class _Job(Progress):
    def __init__(self, title: str, work: Callable[[Progress], Any]) -> None:
        self.title = title
        self.tasks: dict[str, tuple[int, int | None]] = {}
        self.messages: list[str] = []
        self.result: Any = None
        self.error: str | None = None
        # The copied context names the viewer to the audit log.
        self.thread = Thread(target=copy_context().run, args=(self._run, work), daemon=True)

    def update(self, task: str, done: int, total: int | None = None) -> None:
        self.tasks = self.tasks | {task: (done, total)}

    def say(self, message: str) -> None:
        self.messages.append(message)

    def _run(self, work: Callable[[Progress], Any]) -> None:
        try:
            self.result = work(self)
        except Exception as error:
            self.error = errors.explain(error)


def start(key: str, title: str, work: Callable[[Progress], Any]) -> None:
    """Start `work`, unless this viewer's job of the same key still runs. It must not call Streamlit."""
    if not is_running(key):
        _jobs()[key] = job = _Job(title, work)
        job.thread.start()


def is_running(key: str) -> bool:
    return key in _jobs() and _jobs()[key].thread.is_alive()


def watch(key: str, *, keeps_messages: bool = True) -> Any:
    """Show how a job is going. Give its result once it has one; the page is drawn again at that moment."""
    job = _jobs().get(key)
    if job is None:
        return None
    if job.thread.is_alive():
        st.fragment(_show_progress, run_every=_POLL_SECONDS)(job)
        return None
    if keeps_messages or job.error:
        _show_messages(job)
    if job.error:
        ui.notice(job.error, "error")
    return job.result


def _show_progress(job: _Job) -> None:
    if not job.thread.is_alive():
        st.rerun()
    for task, (done, total) in (job.tasks or {job.title: (0, None)}).items():
        label = f"{task}: {done:,} of {total:,}" if total else f"{task}…"
        st.progress(min(done / total, 1.0) if total else 0.0, ui.escape_markdown(label))
    _show_messages(job)


def _show_messages(job: _Job) -> None:
    if job.messages:
        ui.text("\n".join(job.messages), muted=True)


def _jobs() -> dict[str, _Job]:
    jobs: dict[str, _Job] = st.session_state.setdefault("jobs", {})
    return jobs
