"""The `verdictlake` command. Each module in `commands/` defines a Typer `app`, and is found by itself."""

import gc
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from verdictlake.cli import options
from warehouse.discovery import modules_in
from warehouse.errors import VerdictlakeError

_FIRST_COMMANDS = ("demo", "ingest", "init", "app", "apply", "grade", "report", "explain", "campaign", "sql")
_MAY_USE_PANDAS = ("app", "demo", "campaign")  # Streamlit does, and so may a user's own agent.


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Let `--json` stand before the command as well as after it."""
        end = args.index("--") if "--" in args else len(args)
        return super().parse_args(ctx, sorted(args[:end], key="--json".__eq__) + args[end:])

    def list_commands(self, ctx: Any) -> list[str]:
        """In order of use."""
        return [*_FIRST_COMMANDS, *sorted(self.commands.keys() - set(_FIRST_COMMANDS))]


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"verdictlake {version('verdictlake')}")
        raise typer.Exit


def build() -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        context_settings={"max_content_width": 110},
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback()
    def verdictlake(
        context: typer.Context,
        lake: options.LakePath = None,
        version: Annotated[
            bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
        ] = False,
    ) -> None:
        """Grade a sample of your AI agents' runs, and see where quality stands.

        Exit 0: done. 1: something was rejected, failed or missed a gate. 2: bad usage or config.
        """
        options.set_default_lake(lake)
        if context.invoked_subcommand not in _MAY_USE_PANDAS:
            from pipelines.startup import spare_pandas

            spare_pandas()

    for module in modules_in(f"{__name__}.commands"):
        app.add_typer(module.app)
    return app


def main() -> None:
    gc.set_threshold(50_000)  # At the default, collecting takes a fifth of a short command's time.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A pipe's own encoding may lack a log's characters.
    try:
        build()(prog_name="verdictlake")
    except VerdictlakeError as error:
        from verdictlake.cli.output import say

        say(str(error))
        sys.exit(2)
    except RuntimeError as error:
        if str(error) != "Query interrupted":  # What DuckDB makes of Ctrl-C.
            raise
        sys.exit(130)
    finally:
        gc.freeze()  # Spares the exit a last search for garbage.
