"""Shows how files would be read, and stores nothing."""

from collections.abc import Iterator, Sequence
from typing import Any

from pipelines.ingest.bookmarks import Bookmarks
from pipelines.ingest.feed import Feed, Task
from pipelines.ingest.options import Options, UnknownFormatError
from pipelines.ingest.result import Ingested, Preview, Rejected
from pipelines.ingest.sources import Source
from pipelines.ingest.staging import read_chunks, storable_rows

_SHOWN = ["run_id", "agent", "started_at", "is_time_assumed", "status", "input", "output", "tool_calls"]
_RUNS_SHOWN = 3


def preview(sources: Sequence[Source], frames: Sequence[Any], options: Options) -> Ingested:
    """Read the first part of each file."""
    result = Ingested(files=len(sources))
    for source in sources:
        feed = Feed(options, Bookmarks([]))
        _add(result, feed, feed.tasks([source]), options, source.is_meant_as_log)
    for frame in frames:
        feed = Feed(options, Bookmarks([]))
        _add(result, feed, feed.tasks([], [frame]), options, True)
    return result


def _add(
    result: Ingested, feed: Feed, tasks: Iterator[Task], options: Options, is_meant_as_log: bool
) -> None:
    task = next(tasks)
    contents = read_chunks(task.chunks, options)
    entries, rows = storable_rows(contents, sequence=0)
    for file, error in (feed.refusals | contents.refusals).items():
        if is_meant_as_log or not isinstance(error, UnknownFormatError):
            result.reject([Rejected(file, error.line, str(error))])
        return
    result.reject([Rejected(file, each.line, each.reason) for file, each in task.rejects + contents.rejects])
    if entries:
        formats = sorted({entry.format for entry in entries})
        runs = rows.select(_SHOWN).slice(0, _RUNS_SHOWN).to_pylist()
        result.previews.append(Preview(entries[0].file.name, formats, contents.columns, runs))
