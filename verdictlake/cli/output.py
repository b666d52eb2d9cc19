"""Results go to stdout, and progress and messages to stderr. Users' text is printed as plain text."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from pipelines.progress import Progress
from warehouse.errors import VerdictlakeError

if TYPE_CHECKING:
    import rich.progress

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Disarm control characters, with which text from a log could drive the terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def show(text: str = "") -> None:
    print(printable(text))


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show_json(value: Any) -> None:
    """Print dicts, lists, dataclasses, structs, dates and Polars frames as JSON."""
    encoder = msgspec.json.Encoder(enc_hook=lambda frame: frame.to_dicts(), decimal_format="number")
    print(msgspec.json.format(encoder.encode(value), indent=2).decode())


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(Text(printable(heading)), overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 240).print(table)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file for a result. What is at the path stays there unless the whole result is written."""
    target = path.resolve()
    partial = target.parent / f".{target.name}.{os.getpid()}.part"
    try:
        if path.exists() and not path.is_file():  # A pipe or a device is written to, not replaced.
            with path.open("wb") as file:
                yield file
            return
        with partial.open("wb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
        partial.replace(target)
    except OSError as error:
        raise VerdictlakeError(f"{path}: cannot write it: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


class _Messages(Progress):
    def say(self, message: str) -> None:
        say(message)


class _Bars(_Messages):
    def __init__(self, bars: "rich.progress.Progress") -> None:
        self._bars = bars
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def update(self, task: str, done: int, total: int | None = None) -> None:
        if task not in self._tasks:
            self._tasks[task] = self._bars.add_task(printable(task), total=total)
        self._bars.update(self._tasks[task], completed=done, total=total)


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    """Draw progress bars on a terminal. A log file gets only the messages."""
    if not sys.stderr.isatty():
        yield _Messages()
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bars:
        yield _Bars(bars)
