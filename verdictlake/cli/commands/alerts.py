"""`verdictlake alerts`"""

from typing import Annotated

import typer

from verdictlake.cli.options import AsJson, LakePath, open_lake
from verdictlake.cli.output import say, show, show_json, show_table

app = typer.Typer()


@app.command()
def alerts(
    agent: Annotated[str | None, typer.Option(metavar="A", help="Only this agent's.")] = None,
    judge: Annotated[str | None, typer.Option(metavar="J", help="Only this judge's.")] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="How many to list.")] = 20,
    test: Annotated[bool, typer.Option("--test", help="Send a test by mail and to each webhook.")] = False,
    lake: LakePath = None,
    as_json: AsJson = False,
) -> None:
    """List the latest alerts, or test how they are sent."""
    if test:
        _show_test(open_lake(lake).send_test_alert(), as_json)
        return
    found = open_lake(lake).alerts(agent, judge, limit)
    if as_json:
        show_json(found)
    elif found.is_empty():
        say("No alerts.")
    else:
        rows = found.select("fired_at", "kind", "message").rows()
        show_table(["Raised (UTC)", "Kind", "Alert"], [(f"{at:%Y-%m-%d %H:%M}", *rest) for at, *rest in rows])


def _show_test(problems: dict[str, str | None], as_json: bool) -> None:
    if as_json:
        show_json(problems)
    else:
        for recipient, problem in problems.items():
            show(f"{recipient}: not sent: {problem}." if problem else f"{recipient}: sent.")
    raise typer.Exit(int(any(problems.values())))
