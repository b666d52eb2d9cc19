"""Time zones, from the `tzdata` package. A host's own rules may be years old, and would move its days."""

from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from warehouse.errors import VerdictlakeError, did_you_mean


@cache
def zone_names() -> tuple[str, ...]:
    return tuple(sorted(files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()))


@cache
def zone(name: str) -> ZoneInfo:
    if name not in zone_names():
        hint = did_you_mean(name, zone_names()) or " Use a name such as Europe/Paris."
        raise VerdictlakeError(f'The time zone "{name}" is not known.{hint}')
    with files("tzdata.zoneinfo").joinpath(name).open("rb") as rules:
        return ZoneInfo.from_file(rules, name)
