"""`verdictlake members`"""

from typing import Annotated

import typer

from verdictlake.cli.options import AsJson, LakePath, open_lake, set_default_lake
from verdictlake.cli.output import say, show_json, show_table

app = typer.Typer()
members = typer.Typer()
app.add_typer(members, name="members", help="List, add or remove the people who log in and get alerts.")

Email = Annotated[str, typer.Argument(metavar="EMAIL")]


@members.callback(invoke_without_command=True)
def list_by_default(context: typer.Context, lake: LakePath = None, as_json: AsJson = False) -> None:
    set_default_lake(lake)
    if context.invoked_subcommand is None:
        list_members(lake, as_json)


@members.command("list")
def list_members(lake: LakePath = None, as_json: AsJson = False) -> None:
    """List the members."""
    found = open_lake(lake).members()
    if as_json:
        show_json(found)
    elif found.is_empty():
        say("No members yet. Add the first with `verdictlake members add EMAIL --role admin`.")
    else:
        rows = found.select("email", "role", "by_email", "by_bell").rows()
        show_table(["Member", "Role", "Alerts"], [(*row[:2], _channels(*row[2:])) for row in rows])


@members.command()
def add(
    email: Email,
    role: Annotated[str | None, typer.Option(metavar="admin|viewer", help="[default: viewer]")] = None,
    by_email: Annotated[bool | None, typer.Option("--email/--no-email", help="Mail them alerts.")] = None,
    by_bell: Annotated[bool | None, typer.Option("--bell/--no-bell", help="Ring the app's bell.")] = None,
    lake: LakePath = None,
) -> None:
    """Add a member, or change one. A new member gets alerts both ways."""
    member = open_lake(lake).set_member(email, role=role, by_email=by_email, by_bell=by_bell)
    say(f"{member.email}: {member.role}; alerts: {_channels(member.by_email, member.by_bell)}.")


@members.command()
def remove(email: Email, lake: LakePath = None) -> None:
    """Remove a member."""
    open_lake(lake).remove_member(email)
    say(f"Removed {email}.")


def _channels(by_email: bool, by_bell: bool) -> str:
    return " and ".join(["mail"] * by_email + ["bell"] * by_bell) or "none"
