"""`verdictlake compact` and `verdictlake delete`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from verdictlake.cli import options, output
from warehouse.errors import VerdictlakeError

if TYPE_CHECKING:
    from verdictlake.api.upkeep import Deletion

app = typer.Typer()


@app.command()
def compact(
    lake: options.LakePath = None,
    no_grace: Annotated[
        bool,
        typer.Option("--no-grace", help="Remove replaced files now. A query running elsewhere may fail."),
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Merge small files, and remove those unused for an hour."""
    with output.terminal_progress() as progress:
        done = options.open_lake(lake).compact(grace=not no_grace, progress=progress)
    if as_json:
        output.show_json(done)
    else:
        output.show(
            f"Files in use: {done.files_before:,} before, {done.files_after:,} now. "
            f"Unused files removed: {done.files_removed:,}."
        )


@app.command()
def delete(
    lake: options.LakePath = None,
    run: Annotated[list[str] | None, typer.Option(metavar="ID", help="This run. May be repeated.")] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="The runs of this session.")] = None,
    before: Annotated[
        str | None, typer.Option(metavar="DATE", help="Runs that started before this day (UTC).")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Delete runs for good, with their steps, gradings, verdicts and human grades."""

    def confirm(found: "Deletion") -> bool:
        output.say(_describe(found))
        if not (dry_run or yes or _agrees()):
            raise VerdictlakeError("Nothing was deleted. To delete without being asked, add --yes.")
        return not dry_run

    done = options.open_lake(lake).delete(run=run or (), session=session, before=before, confirm=confirm)
    if as_json:
        output.show_json({"runs": len(done.runs), "rows": done.rows, "is_deleted": done.is_deleted})
    elif done.is_deleted:
        output.show("Deleted. Run `verdictlake compact` in an hour to take their text off the disk.")
    elif done.runs.is_empty():
        output.show("No run matches, so there is nothing to delete.")


def _describe(found: "Deletion") -> str:
    runs = found.runs
    first, last = (runs["started_at"][end].date() for end in (0, -1))
    agents = ", ".join(
        f"{agent} ({count:,})" for agent, count in runs["agent"].value_counts(sort=True).rows()[:10]
    )
    rows = ", ".join(f"{table} {count:,}" for table, count in found.rows.items())
    return f"Runs to delete: {len(runs):,}, from {first} to {last}\n  Agents: {agents}\n  Rows: {rows}"


def _agrees() -> bool:
    print("Delete them for good? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in {"y", "yes"}
