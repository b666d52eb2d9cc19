"""Grading jobs that a page starts."""

from typing import Any

from verdictlake.display import html
from verdictlake.pages.kit import jobs, ui
from verdictlake.pages.kit.visit import Visit
from verdictlake.wording import counted


def start(visit: Visit, key: str, **options: Any) -> None:
    """Start `Lake.grade` with these options."""
    visit.require_admin()
    jobs.start(key, "Grading", lambda progress: visit.lake.grade(progress=progress, **options))


def watch(key: str, *actions: ui.Action) -> None:
    """Show the job's progress, then how it ended."""
    if (graded := jobs.watch(key)) is None:
        return
    ending = f"{counted(graded.completed, 'grading')} completed, {graded.failed:,} failed"
    if graded.held_back:
        ending += f", {graded.held_back:,} held back"
    if graded.calls:
        ending += f". Cost: {html.money(graded.cost_usd)}"
    if not (graded.completed or graded.failed or graded.held_back):
        ending = "Nothing was due"
    lines = "\n".join([f"{ending}.", *graded.problems, *graded.notes])
    ui.notice(lines, "success" if graded.is_clean else "warning", *actions)
