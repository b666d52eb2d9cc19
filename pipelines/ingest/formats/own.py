"""The product's own format, and any table of questions and answers. It is read a column at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial
from typing import Annotated, Any, NamedTuple, get_args

import msgspec

from pipelines.ingest.cells import Spelling, convert_column, is_nothing, plain_name, shown, to_label
from pipelines.ingest.formats import BadRecordError, Format, Reading, Record
from pipelines.ingest.json_text import decode
from pipelines.ingest.parts import Reject, Sheet
from pipelines.ingest.reading.metadata import OUTCOME_KEYS, add_metadata
from pipelines.ingest.reading.values import error_text, first, from_cell
from pipelines.run import PRODUCTION, Run, Step, StepKind

# Each field's usual columns, the likeliest first.
_USUAL = {
    "run_id": "id trace_id request_id uuid sample_id question_id",
    "agent": "agent_name agent_id bot bot_name app app_name application service",
    "started_at": "timestamp start_time created_at datetime date_time date time created started start ts",
    "duration_ms": "latency_ms elapsed_ms response_time_ms",
    "status": "",
    "input": "question query prompt user_input user_message user_query user_prompt user_question inputs "
    "input_text request instruction model_input questions",
    "output": "response actual_output model_output model_response model_answer generated_answer "
    "assistant_response assistant_message bot_response agent_response prediction completion answer reply "
    "outputs output_text generation answers",
    "error": "error_message exception",
    "model": "model_name model_id",
    "version": "agent_version app_version release",
    "session_id": "conversation_id thread_id session chat_id",
    "arm": "",
    "pair_id": "",
    "input_tokens": "prompt_tokens tokens_in",
    "output_tokens": "completion_tokens tokens_out",
    "cost_usd": "cost total_cost",
    "ttft_ms": "time_to_first_token_ms",
    "context": "metadata",
    "expected": "ground_truth expected_answer expected_output expected_response reference reference_answer "
    "target ideal correct_answer gold_answer gold",
    "steps": "",
    "outcome": "",
}
FIELDS = {field: (field, *usual.split()) for field, usual in _USUAL.items()}
USUAL_COLUMNS = frozenset(name for names in FIELDS.values() for name in names)

_NUMBERS = ("duration_ms", "cost_usd", "ttft_ms", "input_tokens", "output_tokens")
# What an export of the `runs` view has beside the fields.
_DERIVED = {"step_count", "tool_calls", "tools", "is_time_assumed", "ingested_at", "file", "format"}
_STATUSES = {
    word: status
    for status, words in {
        "completed": "complete ok success succeeded successful done finished 200",
        "failed": "fail failure error errored timeout timed_out exception",
        "cancelled": "canceled aborted interrupted",
        "running": "in_progress pending started queued",
    }.items()
    for word in (status, *words.split())
}
_STEP_KINDS: dict[str, Any] = {kind: kind for kind in get_args(StepKind)} | {
    "tool_call": "tool", "tool_use": "tool", "function": "tool", "function_call": "tool",
    "model": "llm", "chat": "llm", "generation": "llm", "retriever": "retrieval",
}  # fmt: skip


class Layout(NamedTuple):
    """Where a header's columns go, by index."""

    fields: dict[str, int]
    others: dict[str, int]
    time_of_day: int | None


_Label = Annotated[str, msgspec.Meta(pattern=r"\A(?! )[ -~]+(?<! )\Z")]
_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**40)]
_Amount = Annotated[float, msgspec.Meta(ge=0, lt=2**40)]


class _ExactStep(Step, forbid_unknown_fields=True):
    """A step that needs no mending."""

    started_at: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    input_tokens: _Count | None = None
    output_tokens: _Count | None = None


class _ExactRun(Run, kw_only=True, forbid_unknown_fields=True):
    """A run that needs no mending, so that one call decodes and checks it."""

    run_id: _Label = ""
    agent: _Label = ""
    started_at: Any = None
    duration_ms: _Amount | None = None
    model: _Label | None = None
    version: _Label | None = None
    session_id: _Label | None = None
    arm: _Label = PRODUCTION
    pair_id: _Label | None = None
    campaign_id: None = None
    input_tokens: _Count | None = None
    output_tokens: _Count | None = None
    cost_usd: _Amount | None = None
    ttft_ms: _Amount | None = None
    steps: list[_ExactStep] = []  # type: ignore[assignment]  # noqa: RUF012


_decode_exact = msgspec.json.Decoder(_ExactRun).decode
_read_time = Spelling().time


@lru_cache(maxsize=4096)
def layout_of(header: tuple[str, ...], mapping: tuple[tuple[str, str], ...] = ()) -> Layout:
    free = dict(enumerate(map(plain_name, header)))

    def take(*names: str) -> int | None:
        for name in names:
            matches = [index for index, plain in free.items() if plain == plain_name(name)]
            if matches:
                index = next((index for index in matches if header[index] == name), matches[0])
                del free[index]
                return index
        return None

    found = {field: take(column) for field, column in mapping if column}
    for field, names in FIELDS.items():
        if found.get(field) is None and (field, "") not in mapping:
            found[field] = take(*names)
    fields = {field: index for field, index in found.items() if index is not None}
    # Beside a model's response, an `answer` is the right one.
    if "output" in fields and "expected" not in fields and (answer := take("answer")) is not None:
        fields["expected"] = answer
    has_date = "started_at" in fields and plain_name(header[fields["started_at"]]) == "date"
    time_of_day = take("time") if has_date else None
    skipped = _DERIVED if set(free.values()) >= _DERIVED else ()
    others = {
        header[index].removeprefix("context."): index
        for index, plain in free.items()
        if plain not in skipped and not plain.startswith("unnamed_")
    }
    return Layout(fields, others, time_of_day)


def has_content(layout: Layout) -> bool:
    return "input" in layout.fields or "output" in layout.fields


def read_sheets(
    sheets: Sequence[Sheet], mapping: Mapping[str, str], spelling: Spelling
) -> Iterator[tuple[int, Reading] | Reject]:
    """Read sheets of one file, which spell dates and numbers alike."""
    laid_out = [(sheet, layout_of(sheet.header, tuple(mapping.items()))) for sheet in sheets]

    def cells(*fields: str) -> Iterator[Any]:
        for sheet, layout in laid_out:
            for field in layout.fields.keys() & fields:
                yield from sheet.columns[layout.fields[field]]

    spelling.learn(cells("started_at"), cells(*_NUMBERS))
    for sheet, layout in laid_out:
        yield from _read_sheet(sheet, layout, spelling)


def _read_sheet(sheet: Sheet, layout: Layout, spelling: Spelling) -> Iterator[tuple[int, Reading] | Reject]:
    given = {field: sheet.columns[index] for field, index in layout.fields.items()}
    if layout.time_of_day is not None:
        given["started_at"] = list(map(_joined, given["started_at"], sheet.columns[layout.time_of_day]))
    bad: dict[int, str] = {}
    runs = [Run() for _ in sheet.lines]
    for field, cells in given.items():
        if field not in ("input", "output"):
            name, convert = sheet.header[layout.fields[field]], _converter(field, spelling)
            cells = convert_column(name, cells, convert, sheet.lines, bad)
        for run, value in zip(runs, cells, strict=True):
            if value is not None:
                setattr(run, field, value)
    as_key = str if sheet.separator is None else plain_name
    others = [(as_key(name) or name, sheet.columns[index]) for name, index in layout.others.items()]
    # A `context` was written for judges and rules. A `metadata` holds whatever was logged.
    is_free_form = "context" in given and plain_name(sheet.header[layout.fields["context"]]) == "metadata"
    for row, (line, run) in enumerate(zip(sheet.lines, runs, strict=True)):
        if run.input is None and run.output is None:
            if all(column[row] is None for column in sheet.columns):
                continue
            bad[row] = "It has neither an input nor an output."
        if row in bad:
            yield Reject(line, bad[row], run.run_id or None)
            continue
        if is_free_form:
            metadata, run.context = run.context, {}
            add_metadata(run, metadata)
        elif not OUTCOME_KEYS.isdisjoint(run.context):
            run.outcome |= {key: run.context.pop(key) for key in list(run.context) if key in OUTCOME_KEYS}
        if others:
            add_metadata(run, {name: column[row] for name, column in others})
        yield line, Reading(run)


def _converter(field: str, spelling: Spelling) -> Callable[[Any], Any]:
    if field in _NUMBERS:
        return partial(_count if field.endswith("tokens") else _amount, spelling)
    if field == "started_at":
        return spelling.time
    if field == "steps":
        return partial(_steps, spelling)
    return _CONVERTERS.get(field, to_label)


def _joined(day: Any, time: Any) -> Any:
    if day is None or time is None:
        return day
    # A workbook gives a date as its midnight, and a time of day on a date of its own.
    return f"{str(day).removesuffix(' 00:00:00')} {str(time).removeprefix('1899-12-31 ')}"


def _amount(spelling: Spelling, value: Any, *, is_whole: bool = False) -> float | None:
    number = spelling.number(value, is_whole=is_whole)
    if number is not None and not 0 <= number < 2**40:
        raise BadRecordError(f"{shown(value)} is negative or too large.")
    return number


def _count(spelling: Spelling, value: Any) -> int | None:
    if type(value) is int and 0 <= value < 2**40:
        return value
    number = _amount(spelling, value, is_whole=True)
    if number is not None and not number.is_integer():
        raise BadRecordError(f"{shown(value)} is not a whole number.")
    return None if number is None else int(number)


def _status(value: Any) -> str | None:
    if is_nothing(value):
        return None
    word = plain_name(to_label(value) or "")
    if word.isdecimal() and len(word) == 3 and word[0] in "45":
        return "failed"
    if word not in _STATUSES:
        raise BadRecordError(
            f"{shown(value)} is not completed, failed, cancelled or running. "
            "If the column means something else, keep it as context with: --map status="
        )
    return _STATUSES[word]


def _object(key: str, value: Any) -> Record | None:
    """Give a JSON object as it is, and any other value under `key`."""
    value = from_cell(value)
    return dict(value) if type(value) is dict else None if value in ("", "null") else {key: value}


def _steps(spelling: Spelling, value: Any) -> list[Step] | None:
    if is_nothing(value):
        return None
    items = from_cell(value)
    if type(items) is str:
        items = decode(items.encode())
    if type(items) is not list:
        raise BadRecordError("It is not a list of steps.")
    with suppress(msgspec.ValidationError):
        steps: list[Step] = msgspec.convert(items, list[_ExactStep])
        return steps
    return [_mended_step(spelling, item) for item in items]


def _mended_step(spelling: Spelling, item: Any) -> Step:
    if type(item) is not dict:
        return Step("other", output=item)
    item = {plain_name(key): value for key, value in item.items()}
    kind = to_label(first(item, "kind", "type")) or ("tool" if "tool" in item else "other")
    return Step(
        _STEP_KINDS.get(plain_name(kind), "other"),
        name=to_label(first(item, "name", "tool", "tool_name")),
        input=item.get("input", first(item, "arguments", "args", "inputs")),
        output=item.get("output", first(item, "result", "outputs", "content")),
        error=error_text(item.get("error")),
        started_at=spelling.time(first(item, "started_at", "timestamp")),
        model=to_label(item.get("model")),
        **{
            name: _converter(name, spelling)(item[name])
            for name in _STEP_NUMBERS
            if item.get(name) is not None
        },
    )


_STEP_NUMBERS = [name for name in _NUMBERS if name in Step.__struct_fields__]
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "status": _status,
    "arm": lambda value: "production" if (arm := to_label(value)) and arm.lower() == "production" else arm,
    "error": lambda value: None if is_nothing(value) else error_text(value),
    "context": partial(_object, "context"),
    "expected": partial(_object, "answer"),
    "outcome": partial(_object, "outcome"),
}


def _read(record: Record) -> Iterator[Reading]:
    for result in read_sheets(
        [Sheet(tuple(record), [[value] for value in record.values()], [1])], {}, Spelling()
    ):
        if isinstance(result, Reject):
            raise BadRecordError(result.reason)
        yield result[1]


def _read_line(line: bytes) -> list[Reading]:
    """Give nothing for a run that the reading by columns would change, reject or learn a spelling from."""
    run = _decode_exact(line)
    time = run.started_at
    if (
        (run.input is None and run.output is None)
        or (type(time) is str and time[4:5] != "-")
        or (run.error is not None and is_nothing(run.error))
        or (run.arm != PRODUCTION and run.arm.lower() == PRODUCTION)
        or not OUTCOME_KEYS.isdisjoint(run.context)
    ):
        return []
    run.started_at = _read_time(time)
    return [Reading(run)]


OWN = Format(
    name="verdictlake",
    description="verdictlake's own runs, or a table of questions and answers",
    recognises=lambda record: has_content(layout_of(tuple(record))),
    read=_read,
    read_line=_read_line,
    rank=90,
)
