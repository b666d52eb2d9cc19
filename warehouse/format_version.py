"""The lake's marker file, which holds its format version."""

import msgspec
from obstore.exceptions import AlreadyExistsError

from warehouse.errors import LakeNotFoundError, VerdictlakeError
from warehouse.location import Location

FORMAT_VERSION = 1
MARKER = "verdictlake.json"


class _Marker(msgspec.Struct):
    format_version: int


def check(location: Location) -> None:
    """Refuse a place that holds no lake, or a lake that this release would misread."""
    version = _stored_version(location)
    if version is None:
        raise LakeNotFoundError(
            f"There is no lake at {location}. "
            "Create one with `verdictlake ingest PATH`, or name another with --lake."
        )
    if version > FORMAT_VERSION:
        raise VerdictlakeError(
            f"The lake at {location} has format version {version}, and this verdictlake reads "
            f"versions up to {FORMAT_VERSION}. Upgrade verdictlake to open it. Nothing was changed."
        )


def create(location: Location) -> None:
    """Write the marker if it is missing. Refuse a store that would let two writers overwrite each other."""
    with location.plain_errors("create"):
        location.prepare()
        for _ in range(2):
            try:
                location.create(MARKER, msgspec.json.encode(_Marker(FORMAT_VERSION)))
            except AlreadyExistsError:
                return
    raise VerdictlakeError(
        f"The store at {location} ignores conditional writes (If-None-Match), so two writers could overwrite "
        "each other. Use a store that honours them. No data was written."
    )


def _stored_version(location: Location) -> int | None:
    with location.plain_errors("read"):
        try:
            if not location.is_reachable():
                return None
            marker = location.objects.get(MARKER)
            location.created_at = marker.meta["last_modified"]
            return msgspec.json.decode(memoryview(marker.bytes()), type=_Marker).format_version
        except FileNotFoundError:
            return None
        except msgspec.DecodeError as error:
            raise VerdictlakeError(
                f"{location}/{MARKER} is damaged: {error}. Nothing was changed."
            ) from error
