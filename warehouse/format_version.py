"""The lake's marker file, which holds its format version."""

from contextlib import suppress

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
    missing = LakeNotFoundError(
        f"There is no lake at {location}. "
        "Create one with `verdictlake ingest PATH`, or name another with --lake."
    )
    if not location.is_reachable():
        raise missing
    try:
        marker = msgspec.json.decode(bytes(location.objects.get(MARKER).bytes()), type=_Marker)
    except FileNotFoundError:
        raise missing from None
    except msgspec.DecodeError as error:
        raise VerdictlakeError(f"{location}/{MARKER} is damaged: {error}. Nothing was changed.") from error
    if marker.format_version > FORMAT_VERSION:
        raise VerdictlakeError(
            f"The lake at {location} has format version {marker.format_version}, and this verdictlake reads "
            f"versions up to {FORMAT_VERSION}. Upgrade verdictlake to open it. Nothing was changed."
        )


def create(location: Location) -> None:
    location.prepare()
    with suppress(AlreadyExistsError):
        location.objects.put(MARKER, msgspec.json.encode(_Marker(FORMAT_VERSION)), mode="create")
