"""Tells from its first bytes what kind of file a source is, and cuts it into parts."""

import zlib
from collections.abc import Collection, Iterator
from typing import IO
from zipfile import BadZipFile, ZipFile

from pipelines.ingest import json_text, sheets
from pipelines.ingest.formats import all_formats
from pipelines.ingest.options import UnknownFormatError, UnreadableError
from pipelines.ingest.parts import Part, Reject, Unfinished
from pipelines.ingest.sources import BINARY_STARTS, cause_of, check_expansion, peek

Piece = Part | Reject | Unfinished

_PARQUET, _ZIP, _OLD_WORKBOOK = BINARY_STARTS


def is_json_lines(stream: IO[bytes]) -> bool:
    head = _head(stream)
    return not head.startswith(BINARY_STARTS) and not json_text.is_document(head) and json_text.is_lines(head)


def cut(stream: IO[bytes], size: int, names: Collection[str], *, is_growing: bool = False) -> Iterator[Piece]:
    """Cut a whole file of any kind. `names` are columns that a table's header may have."""
    head = _head(stream)
    if head.startswith(_PARQUET):
        return sheets.cut_parquet(stream, size)
    if head.startswith(_ZIP):
        return _cut_zip(stream, size, names)
    if head.startswith(_OLD_WORKBOOK):
        return sheets.cut_workbook(stream, names)
    if json_text.is_document(head):
        return json_text.cut_document(stream, size)
    if json_text.is_lines(head):
        return json_text.cut_lines(stream, size, 1)
    if head.count(b"\0") * 500 > len(head) + 2000:
        raise UnknownFormatError("It is neither text, Parquet nor a workbook.")
    return sheets.cut_csv(stream, names, is_growing=is_growing)


def _head(stream: IO[bytes]) -> bytes:
    return peek(stream, 2**16).removeprefix(json_text.BYTE_ORDER_MARK).lstrip(b"\0")


def _cut_zip(stream: IO[bytes], size: int, names: Collection[str]) -> Iterator[Piece]:
    try:
        archive = ZipFile(stream)
        check_expansion(sum(member.file_size for member in archive.infolist()), size)
        if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
            sheets.check_extent(archive)
            yield from sheets.cut_workbook(stream, names)
            return
        for each in all_formats().values():
            if each.unzip and (records := each.unzip(archive)) is not None:
                yield from json_text.gather(enumerate(records, 1))
                return
    except (BadZipFile, zlib.error, ValueError, RuntimeError, OSError, EOFError, KeyError) as error:
        raise UnreadableError(f"The zip archive is cut off or damaged: {cause_of(error)}.") from error
    raise UnknownFormatError("It is a zip archive of no known log format. Unpack it first.")
