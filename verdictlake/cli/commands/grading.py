"""`verdictlake apply`, `config`, `grade`, `why` and `spend`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verdictlake.cli.options import (
    AsJson,
    ClusterAddress,
    Concurrency,
    LakePath,
    TimeZone,
    WindowEnd,
    WindowLength,
    open_lake,
)
from verdictlake.cli.output import say, show, show_json, show_table, terminal_progress
from verdictlake.cli.slices import AgentFilter, JudgeFilter
from verdictlake.wording import counted, money
from warehouse.errors import did_you_mean

if TYPE_CHECKING:
    from pipelines.grading.estimates import Estimate
    from pipelines.grading.job import Graded

app = typer.Typer()


@app.command()
def apply(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="YAML with judges, rules and a budget.")],
    prune: Annotated[bool, typer.Option("--prune", help="Retire what the file leaves out.")] = False,
    lake: LakePath = None,
    as_json: AsJson = False,
) -> None:
    """Check judges and rules, and store them as new versions."""
    opened = open_lake(lake)
    applied = opened.apply(file, prune=prune)
    if agents := opened.names().agents:  # A rule may rightly come before its agent's first run.
        for rule in opened.rules():
            for name in sorted(set(rule.value.agents) - {"*", *agents}):
                hint = did_you_mean(name, agents)
                say(f'The rule "{rule.name}" names the agent "{name}", which has no runs yet.{hint}')
    if as_json:
        return show_json(applied)
    lines = [
        f"{action.capitalize()}: {', '.join(names)}." for action, names in vars(applied).items() if names
    ]
    return show("\n".join(lines) or "The file names no judge or rule.")


@app.command()
def config(lake: LakePath = None, as_json: AsJson = False) -> None:
    """Print the current judges and rules, as YAML that `apply` reads."""
    current = open_lake(lake).config()
    if as_json:
        show_json(current.to_fields())
    else:
        show(current.to_yaml().removesuffix("\n"))


@app.command()
def grade(
    since: Annotated[
        str | None, typer.Option(metavar="DATE|all", help="Also take runs that came before their rule.")
    ] = None,
    run: Annotated[str | None, typer.Option(metavar="ID", help="Grade this run, whatever the rate.")] = None,
    judge: JudgeFilter = None,
    regrade: Annotated[bool, typer.Option("--regrade", help="Grade again what has been graded.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show calls and cost; send nothing.")] = False,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="The most this job may spend.")
    ] = None,
    concurrency: Concurrency = None,
    batch: Annotated[
        bool, typer.Option("--batch", help="Use the half-price batch API; a later job collects.")
    ] = False,
    cluster: ClusterAddress = None,
    lake: LakePath = None,
    as_json: AsJson = False,
) -> None:
    """Grade what is due."""
    with terminal_progress() as progress:
        graded = open_lake(lake).grade(
            since=since, run=run, judge=judge, regrade=regrade, dry_run=dry_run, max_cost=max_cost,
            concurrency=concurrency, batch=batch, cluster=cluster, progress=progress,
        )  # fmt: skip
    if as_json:
        show_json(graded)
    elif graded.estimate:
        _show_estimate(graded.estimate)
    else:
        show(_summary(graded))
    for message in graded.problems + graded.notes:
        say(message)
    raise typer.Exit(0 if graded.is_clean else 1)


@app.command()
def why(
    run_id: Annotated[str, typer.Argument(metavar="RUN_ID")], lake: LakePath = None, as_json: AsJson = False
) -> None:
    """Say, for each rule, why a run was or was not graded."""
    reasons = open_lake(lake).why(run_id)
    if as_json:
        show_json(reasons)
    elif reasons.is_empty():
        show("There are no rules. Add one with `verdictlake apply FILE`.")
    else:
        show_table(["Rule", "Judge", "State", "Why"], reasons.rows())


@app.command()
def spend(
    by: Annotated[
        str, typer.Option(metavar="COLUMNS", help="Any of agent, judge and day.")
    ] = "agent,judge,day",
    window: WindowLength = "30d",
    end: WindowEnd = None,
    tz: TimeZone = "UTC",
    agent: AgentFilter = None,
    judge: JudgeFilter = None,
    lake: LakePath = None,
    as_json: AsJson = False,
) -> None:
    """Show provider cost and billable runs."""
    opened, groups = open_lake(lake), by.replace(",", " ").split()
    rows = opened.spend(window, end, tz, by=groups, agent=agent, judge=judge)
    if as_json:
        return show_json(rows)
    total = opened.spend(window, end, tz, by=(), agent=agent, judge=judge).to_dicts()
    names = [name for name in rows.columns if name in groups]
    counts = ("runs", "gradings", "billable_runs", "calls", "input_tokens", "output_tokens")
    return show_table(
        [name.replace("_", " ").capitalize() for name in (*names, *counts, "cost")],
        [
            [row.get(name, "Total" if name == names[0] else None) for name in names]
            + [f"{row[name]:,}" for name in counts]
            + [_cost(row["cost_usd"], row["unpriced_calls"])]
            for row in (rows.to_dicts() if names else []) + total
        ],
    )


def _cost(usd: float | None, unpriced_calls: int = 0) -> str:
    if usd is None or not unpriced_calls:
        return money(usd)
    return f"{money(usd)}, and unknown for {counted(unpriced_calls, 'call')}"


def _show_estimate(estimates: "list[Estimate]") -> None:
    counts = ("gradings", "calls", "input_tokens", "output_tokens")
    show_table(
        ["Judge", "Gradings", "Calls", "Input tokens", "Output tokens", "Cost"],
        [
            [each.judge, *(f"{getattr(each, name):,}" for name in counts), _cost(each.cost_usd)]
            for each in estimates
        ],
    )
    say("Tokens and cost are estimates. Nothing was sent.")


def _summary(graded: "Graded") -> str:
    counts = {"completed": graded.completed, "failed": graded.failed, "still due": graded.held_back}
    counts["submitted in a batch, which a later `verdictlake grade` collects"] = graded.batched
    parts = [f"{count:,} {what}" for what, count in counts.items() if count]
    calls = f" {counted(graded.calls, 'call')}; cost: {_cost(graded.cost_usd, graded.unpriced_calls)}."
    return (f"Gradings: {', '.join(parts)}." if parts else "Nothing is due.") + calls * bool(graded.calls)
