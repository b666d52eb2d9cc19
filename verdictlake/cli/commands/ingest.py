"""`verdictlake ingest`, `import-scores` and `import-grades`"""

from typing import TYPE_CHECKING, Annotated

import typer

from verdictlake.cli.options import AsJson, ClusterAddress, LakePath, open_lake
from verdictlake.cli.output import say, show, show_json, show_table, terminal_progress
from verdictlake.wording import counted
from warehouse.errors import VerdictlakeError

if TYPE_CHECKING:
    from pipelines.ingest.result import Imported, Ingested

app = typer.Typer()

File = Annotated[str, typer.Argument(metavar="FILE")]
Maps = Annotated[
    list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN", help="Read a field from this column.")
]
DateOrder = Annotated[str | None, typer.Option(metavar="dmy|mdy", help="How to read a date like 01/02/2026.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="Of text that is not Unicode: cp1252 …")]


@app.command()
def ingest(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Files, folders or globs, also s3://…")
    ],
    format_name: Annotated[
        str | None, typer.Option("--format", metavar="F", help="[default: recognised from the content]")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="A", help="For runs that name no agent. [default: the file's name]")
    ] = None,
    maps: Maps = None,
    date_order: DateOrder = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="point|comma", help="How to read a number like 4,200.")
    ] = None,
    encoding: Encoding = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Show each file's format, columns and first runs. Store nothing."),
    ] = False,
    workers: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Processes for large inputs. [default: cores, up to 4]"),
    ] = None,
    cluster: ClusterAddress = None,
    as_json: AsJson = False,
    lake: LakePath = None,
) -> None:
    """Read run logs into the lake. Reading again adds nothing."""
    with terminal_progress() as progress:
        result = open_lake(lake).ingest(
            paths, format=format_name, agent=agent, map=_mapping(maps), date_order=date_order,
            decimal=decimal, encoding=encoding, dry_run=dry_run, workers=workers, cluster=cluster,
            progress=progress,
        )  # fmt: skip
    if as_json:
        show_json(result)
    elif dry_run:
        _show_previews(result)
    else:
        show(_summary(result))
    _finish(result, is_stored=not dry_run)


@app.command("import-scores")
def import_scores(
    file: File,
    maps: Maps = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
    lake: LakePath = None,
) -> None:
    """Store verdicts made elsewhere: run_id, judge, rubric, score (0 to 1) [, reasoning, graded_at]."""
    with terminal_progress() as progress:
        result = open_lake(lake).import_scores(
            file, map=_mapping(maps), date_order=date_order, encoding=encoding, progress=progress
        )
    _show_import(result, "verdict", as_json)


@app.command("import-grades")
def import_grades(
    file: File,
    random: Annotated[
        bool,
        typer.Option("--random", help="The runs were drawn at random, so the grades may correct a mean."),
    ] = False,
    maps: Maps = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
    lake: LakePath = None,
) -> None:
    """Store human grades: run_id, reviewer, stars (1 to 5) [, rubric, note, graded_at]."""
    result = open_lake(lake).import_grades(
        file, random=random, map=_mapping(maps), date_order=date_order, encoding=encoding
    )
    _show_import(result, "human grade", as_json)


def _mapping(maps: list[str] | None) -> dict[str, str]:
    pairs = [each.partition("=") for each in maps or []]
    for field, sign, column in pairs:
        if not (field and sign):
            raise VerdictlakeError(
                f'--map takes FIELD=COLUMN, such as input=Question, not "{field}{sign}{column}".'
            )
    return {field.strip(): column.strip() for field, _, column in pairs}


def _summary(result: "Ingested") -> str:
    formats = f" ({', '.join(sorted(result.formats))})" if result.formats else ""
    counts = {
        "Updated": result.updated,
        "Already in the lake": result.unchanged,
        "Unchanged files": result.unchanged_files,
        "No longer running": result.settled,
        "Verdicts": result.verdicts,
        "Human grades": result.human_grades,
        "Rejected": result.rejected,
    }
    rest = "".join(f" {label}: {count:,}." for label, count in counts.items() if count)
    return f"Added {counted(result.added, 'run')} from {counted(result.files, 'file')}{formats}.{rest}"


def _show_previews(result: "Ingested") -> None:
    for preview in result.previews:
        show(f"{preview.file}: {', '.join(preview.formats)}")
        for field, column in preview.columns.items():
            show(f"  {field} = {column}")
        rows = [
            (
                *(run["run_id"], run["agent"]),
                f"{run['started_at']:%Y-%m-%d %H:%M:%S}{' (assumed)' if run['is_time_assumed'] else ''}",
                *(run["status"], run["tool_calls"], _start_of(run["input"]), _start_of(run["output"])),
            )
            for run in preview.runs
        ]
        show_table(["Run", "Agent", "Started (UTC)", "Status", "Tool calls", "Input", "Output"], rows)
        show()
    say("This was a dry run: nothing was stored.")


def _start_of(text: str | None) -> str:
    line = " ".join((text or "")[:200].split())
    return f"{line[:59]}…" if len(line) > 60 else line


def _show_import(result: "Imported", noun: str, as_json: bool) -> None:
    if as_json:
        show_json(result)
    else:
        counts = {"Already in the lake": result.unchanged, "Rejected": result.rejected}
        rest = "".join(f" {label}: {count:,}." for label, count in counts.items() if count)
        show(f"Added {counted(result.added, noun)}.{rest}")
    _finish(result, is_stored=True)


def _finish(result: "Imported", *, is_stored: bool) -> None:
    for reject in result.rejects:
        say(str(reject))
    if (more := result.rejected - len(result.rejects)) and is_stored:
        say(f'… and {more:,} more: verdictlake sql "select * from rejects"')
    if result.rejected:
        raise typer.Exit(1)
