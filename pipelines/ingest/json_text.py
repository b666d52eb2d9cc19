"""Cuts JSON Lines, arrays and runs of objects into records, without holding the file in memory."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import IO, Any

import msgspec

from pipelines.ingest.formats import BadRecordError
from pipelines.ingest.options import MAX_NESTING, MAX_RECORD_BYTES, PART_BYTES, PART_RECORDS
from pipelines.ingest.parts import Lines, Reject, Texts, Unfinished

TOO_LARGE = f"The record is larger than the limit of {MAX_RECORD_BYTES // 2**20} MB."
TOO_DEEP = f"The record is nested deeper than the limit of {MAX_NESTING} levels."
NOT_AN_OBJECT = "It is not a JSON object."
NOT_UTF8 = "The text is not UTF-8. Name its encoding with --encoding, such as cp1252."

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|' + _STRING + rb")*+[\[\]{}]", re.DOTALL).match
_DOCUMENT_START = re.compile(rb"\s*(\[\s*([\[\]{]|$)|\{\s*\n|\{[^\n]*[^}\s]\s*\n[^{\n]|\{[^\n]*\}\r\{)").match
_OBJECT_LINE = re.compile(rb'\A\s*\{|^\{\s*"[^"]', re.MULTILINE).search
_FIRST_MESSAGE = re.compile(
    rb'\s*\{\s*("content":\s*' + _STRING + rb',\s*)?"role":\s*"(system|developer|user)"'
).match
_LOOK_AHEAD = 2**16
_BROKEN_HALF = re.compile("[\ud800-\udfff]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_decode = msgspec.json.decode


def is_document(head: bytes) -> bool:
    """Tell an array, or objects that span lines, from JSON Lines whose first line may be broken."""
    return bool(_DOCUMENT_START(head))


def is_lines(head: bytes) -> bool:
    return bool(_OBJECT_LINE(head))


def decode(text: bytes) -> Any:
    """Read JSON as loggers write it: NaN becomes null, and half an emoji U+FFFD."""
    try:
        try:
            return _decode(text)
        except msgspec.DecodeError:
            # A file that was truncated under its writer starts with NULs; joined files have inner marks.
            loose = json.loads(text.lstrip(b"\0").decode("utf-8-sig"), strict=False)
            whole = _BROKEN_HALF.sub("\ufffd", json.dumps(loose, ensure_ascii=False))
            return json.loads(whole, parse_constant=lambda _: None)
    except RecursionError:
        raise BadRecordError(TOO_DEEP) from None
    except UnicodeDecodeError:
        raise BadRecordError(NOT_UTF8) from None
    except ValueError as error:
        raise BadRecordError(f"It is not valid JSON: {error}.".replace("line 1 column", "column")) from None


def is_too_deep(text: bytes) -> bool:
    def passes_limit(data: bytes) -> bool:
        brackets = data.translate(None, _NOT_BRACKETS)
        if len(brackets) <= 2 * MAX_NESTING:
            return False
        return max(accumulate(1 if each in b"[{" else -1 for each in brackets)) > MAX_NESTING

    return passes_limit(re.sub(_STRING, b"", text)) if passes_limit(text) else False


def last_line(stream: IO[bytes], size: int) -> tuple[int, bool]:
    """Give the length of an invalid last line that has no line break, and whether it looks cut off."""
    reach = 4096
    while True:
        stream.seek(start := max(size - reach, 0))
        _, line_break, tail = stream.read(size - start).rpartition(b"\n")
        if line_break or not start:
            break
        if reach > MAX_RECORD_BYTES:
            return 0, False
        reach *= 4
    text = tail.removeprefix(BYTE_ORDER_MARK).strip()
    try:
        _decode(text or b"0", type=msgspec.Raw)
    except (ValueError, RecursionError) as error:
        try:
            decode(text)
        except BadRecordError:
            return len(tail), text.startswith(b"{") and ("truncated" in str(error) or not text.endswith(b"}"))
    return 0, False


def cut_lines(
    stream: IO[bytes], end: int, line: int, *, is_unfinished: bool = False
) -> Iterator[Lines | Reject | Unfinished]:
    """Give the lines from the stream's position, which is on line `line`, up to `end`."""
    while (left := end - stream.tell()) > 0 and (data := stream.read(min(_part_size(stream), left))):
        is_too_large = False
        if not data.endswith(b"\n"):
            start = data.rfind(b"\n") + 1
            data += stream.readline(min(MAX_RECORD_BYTES + 1, end - stream.tell()))
            if is_too_large := len(data) - start > MAX_RECORD_BYTES + 1:
                piece, data = data[-1:], data[:start]
                while piece and not piece.endswith(b"\n"):
                    piece = stream.readline(min(PART_BYTES, end - stream.tell()))
        count = data.count(b"\n")
        while count > PART_RECORDS:
            rest = data.split(b"\n", PART_RECORDS)[-1]
            yield Lines(data[: len(data) - len(rest)], line, PART_RECORDS)
            data, line, count = rest, line + PART_RECORDS, count - PART_RECORDS
        yield Lines(data, line, count)
        line += count
        if is_too_large:
            yield Reject(line, TOO_LARGE)
            line += 1
    if is_unfinished:
        yield Unfinished(line)


def _part_size(stream: IO[bytes]) -> int:
    """Look ahead for the end of a line, which spares copying the part to add it."""
    start = stream.tell()
    stream.seek(start + PART_BYTES - 1)
    rest = len(stream.readline(PART_BYTES // 8))
    stream.seek(start)
    return PART_BYTES - 1 + rest


def cut_document(stream: IO[bytes], size: int) -> Iterator[Texts | Reject | Unfinished]:
    """Give each object that stands at the top of the file, or in an array that does.

    A list of chat messages is one transcript, so it is given whole.
    """
    return gather(_top_objects(stream, size))


def gather(items: Iterable[tuple[int, bytes] | Reject | Unfinished]) -> Iterator[Texts | Reject | Unfinished]:
    held = Texts([], 0)
    for item in items:
        if isinstance(item, Reject | Unfinished):
            yield item
            continue
        held.texts.append(item)
        held.size += len(item[1])
        if held.size >= PART_BYTES or len(held.texts) >= PART_RECORDS:
            yield held
            held = Texts([], 0)
    if held.texts:
        yield held


def _top_objects(stream: IO[bytes], size: int) -> Iterator[tuple[int, bytes] | Reject | Unfinished]:
    data = stream.read(min(size, PART_BYTES)).removeprefix(BYTE_ORDER_MARK)
    if size <= PART_BYTES and _is_one_object(data):
        yield 1, data
        return
    # `line` is the line at `mark`, which is where the open object starts or the last one ended.
    line, mark, position, depth, arrays = 1, 0, 0, 0, 0
    while True:
        if not (match := _TO_BRACKET(data, position)):
            if len(data) - mark > MAX_RECORD_BYTES:
                yield Reject(line, f"{TOO_LARGE} Nothing after it was read.")
                return
            if not (more := stream.read(PART_BYTES)):
                break
            data, position, mark = data[mark:] + more, position - mark, 0
            continue
        position = match.end()
        bracket = data[position - 1]
        if depth:
            depth += 1 if bracket in b"[{" else -1
            if not depth:
                text, mark = data[mark:position], position
                yield line, text
                line += text.count(b"\n")
            continue
        between, mark = data[mark : position - 1], position
        if stray := between.lstrip(b", \t\r\n"):
            yield Reject(line + between.count(b"\n") - stray.count(b"\n"), NOT_AN_OBJECT)
        line += between.count(b"\n")
        if bracket == ord("[") and len(data) - position < _LOOK_AHEAD:
            data += stream.read(_LOOK_AHEAD)
        if bracket == ord("{") or (bracket == ord("[") and _FIRST_MESSAGE(data, position)):
            depth, mark = 1, position - 1
        elif bracket != ord("}"):
            arrays += 1 if bracket == ord("[") else -1
    if depth or arrays > 0 or data[mark:].strip():
        yield Unfinished(line)


def _is_one_object(data: bytes) -> bool:
    try:
        return data.startswith(b"{") and bool(_decode(data, type=msgspec.Raw))
    except (ValueError, RecursionError):
        return False
