"""`verdictlake campaign`"""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verdictlake.cli.options import AsJson, ClusterAddress, Concurrency, LakePath, open_lake, set_default_lake
from verdictlake.cli.output import replacing, say, show, show_json, show_table, terminal_progress
from verdictlake.wording import money
from warehouse.errors import VerdictlakeError

if TYPE_CHECKING:
    from verdictlake.api.campaign_report import Report

app = typer.Typer()
campaign = typer.Typer(no_args_is_help=True)
app.add_typer(campaign, name="campaign", help="Test a model or agent before rollout.")

File = Annotated[Path, typer.Argument(metavar="FILE")]
Id = Annotated[str, typer.Argument(metavar="ID", help="A campaign's id, or a name for its latest campaign.")]
FailUnder = Annotated[
    float | None, typer.Option(metavar="SCORE", help="Exit 1 if a scoring grader is under this, from 0 to 1.")
]
NoWorseThan = Annotated[
    str | None, typer.Option(metavar="ID[:TARGET]", help="Exit 1 if a scoring grader is worse than there.")
]
JunitFile = Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Also write JUnit XML.")]
HtmlFile = Annotated[
    Path | None, typer.Option("--html", metavar="FILE", help="Also write the report as HTML.")
]
MaxCost = Annotated[
    float | None, typer.Option(metavar="USD", help="The most that the campaign may cost in all.")
]


@campaign.callback()
def _before_any(lake: LakePath = None) -> None:
    set_default_lake(lake)


@dataclass(frozen=True)
class _Ending:
    """What to do with a report."""

    fail_under: float | None
    no_worse_than: str | None
    junit: Path | None
    html: Path | None
    as_json: bool

    def __post_init__(self) -> None:
        for path in filter(None, [self.junit, self.html]):
            if not path.absolute().parent.is_dir():
                raise VerdictlakeError(f"{path}: cannot write it, because its folder does not exist.")

    def deliver(self, report: "Report") -> None:
        from verdictlake.cli.campaign_text import show_report

        problems = report.problems(self.fail_under, self.no_worse_than)
        if self.junit:
            with replacing(self.junit) as file:
                file.write(report.to_junit(self.fail_under, self.no_worse_than))
        if self.html:
            with replacing(self.html) as file:
                file.write(report.to_html().encode())
        if self.as_json:
            show_json(report.summary() | {"problems": problems})
        else:
            show_report(report)
        for problem in problems:
            say(problem)
        if report.can_resume:
            say(f"To go on: verdictlake campaign resume {report.campaign_id}")
            if report.max_cost is not None:
                say(f"Its cap of {money(report.max_cost)} still holds, unless --max-cost gives another.")
        if problems:
            raise typer.Exit(1)


@campaign.command()
def run(
    file: File,
    fail_under: FailUnder = None,
    no_worse_than: NoWorseThan = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the file and show the cost.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Do not resume an unfinished campaign.")] = False,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    cluster: ClusterAddress = None,
    lake: LakePath = None,
    as_json: AsJson = False,
) -> None:
    """Run the campaign in a YAML file."""
    from pipelines.campaigns.gates import settle_gates
    from pipelines.startup import spare_pandas

    opened = open_lake(lake)
    plan = opened.plan_campaign(file)
    if not any(target.python for target in plan.targets):
        spare_pandas()
    ending = _Ending(
        fail_under, settle_gates(opened.store, plan, fail_under, no_worse_than), junit, html, as_json
    )
    if dry_run:
        from verdictlake.cli.campaign_text import show_estimate

        return (show_json if as_json else show_estimate)(opened.estimate_campaign(plan))
    # What a Python target prints must not end up in the result.
    with terminal_progress() as progress, redirect_stdout(sys.stderr):
        report = opened.run_campaign(
            plan, fresh=fresh, max_cost=max_cost, concurrency=concurrency, cluster=cluster, progress=progress
        )
    return ending.deliver(report)


@campaign.command()
def resume(
    campaign_id: Id,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    cluster: ClusterAddress = None,
    lake: LakePath = None,
    as_json: AsJson = False,
) -> None:
    """Ask for the answers that a campaign lacks, and grade what is ungraded or failed."""
    with terminal_progress() as progress, redirect_stdout(sys.stderr):
        report = open_lake(lake).resume_campaign(
            campaign_id, max_cost=max_cost, concurrency=concurrency, cluster=cluster, progress=progress
        )
    _Ending(None, None, None, None, as_json).deliver(report)


@campaign.command("show")
def show_campaign(
    campaign_id: Id,
    tag: Annotated[
        str | None, typer.Option("--tag", metavar="TAG", help="Only the tests with this tag.")
    ] = None,
    fail_under: FailUnder = None,
    no_worse_than: NoWorseThan = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
    lake: LakePath = None,
    as_json: AsJson = False,
) -> None:
    """Show a campaign's report, with the exit code that `run` would give."""
    _Ending(fail_under, no_worse_than, junit, html, as_json).deliver(
        open_lake(lake).campaign(campaign_id, tag)
    )


@campaign.command("list")
def list_campaigns(lake: LakePath = None, as_json: AsJson = False) -> None:
    """List the campaigns, newest first."""
    found = open_lake(lake).campaigns()
    if as_json:
        show_json(found)
    elif found.is_empty():
        say("No campaigns yet. Run one with `verdictlake campaign run FILE`.")
    else:
        rows = [
            (
                row["campaign_id"],
                f"{row['started_at']:%Y-%m-%d %H:%M}",
                row["status"] + ", imported" * row["is_imported"] + ", ungated" * (not row["is_gated"]),
                f"{row['answers']:,} of {row['planned']:,}",
                ", ".join(row["targets"]),
            )
            for row in found.to_dicts()
        ]
        show_table(["Campaign", "Started (UTC)", "Status", "Answers", "Targets"], rows)


@campaign.command()
def compare(
    before: Annotated[str, typer.Argument(metavar="A", help="ID or ID:TARGET.")],
    after: Annotated[str | None, typer.Argument(metavar="[B]", help="Left out: A's two targets.")] = None,
    lake: LakePath = None,
    as_json: AsJson = False,
) -> None:
    """Give each grader's difference, B minus A, and the tests that got worse."""
    from verdictlake.cli.campaign_text import show_comparison

    (show_json if as_json else show_comparison)(open_lake(lake).compare_campaigns(before, after).summary())


@campaign.command()
def cancel(campaign_id: Id, lake: LakePath = None, as_json: AsJson = False) -> None:
    """Stop a campaign, wherever it runs, and keep what it finished."""
    cancelled = open_lake(lake).cancel_campaign(campaign_id)
    say(f"Cancelled {cancelled}. What it finished is kept.")
    if as_json:
        show_json({"campaign_id": cancelled})


@campaign.command()
def export(
    campaign_id: Id,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: stdout]")
    ] = None,
    lake: LakePath = None,
    _: Annotated[bool, typer.Option("--json", help="It is JSON either way.")] = False,
) -> None:
    """Write a report as one JSON file."""
    content = open_lake(lake).campaign(campaign_id).to_json()
    if output is None:
        sys.stdout.buffer.write(content)
    else:
        with replacing(output) as file:
            file.write(content)


@campaign.command("import")
def import_report(file: File, lake: LakePath = None, as_json: AsJson = False) -> None:
    """Store an exported report. Nothing in it is run."""
    from verdictlake.cli.campaign_text import show_report

    report = open_lake(lake).import_campaign(file)
    show_json(report.summary()) if as_json else show_report(report)


@campaign.command()
def register(file: File, lake: LakePath = None) -> None:
    """Let the Campaigns page use a file's targets, grader model and test sets, without running it."""
    open_lake(lake).register_campaign(file)
    say("The Campaigns page can now use them.")


@campaign.command("add-tests")
def add_tests(
    name: Annotated[str, typer.Argument(metavar="TEST_SET")],
    run_ids: Annotated[list[str], typer.Argument(metavar="RUN_ID...")],
    lake: LakePath = None,
) -> None:
    """Add runs to a test set, with their tool results as fixtures."""
    say(f'Tests added to "{name}": {open_lake(lake).add_to_test_set(name, run_ids):,}.')


@campaign.command("test-sets")
def test_sets(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None,
    lake: LakePath = None,
    as_json: AsJson = False,
) -> None:
    """List the test sets that a campaign can name, or print one as YAML."""
    opened = open_lake(lake)
    if name:
        show(opened.test_set_yaml(name))
    elif as_json:
        show_json(opened.test_sets())
    else:
        show_table(["Test set", "Tests", "Source", "Unavailable"], opened.test_sets().rows())
