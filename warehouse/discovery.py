"""Finds a package's parts, so that a new table, format, grader or command is one new file."""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")


def modules_in(package: str) -> Iterator[ModuleType]:
    """Import each module of a package, in name order."""
    for module in iter_modules(import_module(package).__path__):
        yield import_module(f"{package}.{module.name}")


def instances_in(package: str, kind: type[T]) -> list[T]:
    """Collect the module-level values of one type from a package's modules."""
    values = (value for module in modules_in(package) for value in vars(module).values())
    return list({id(value): value for value in values if isinstance(value, kind)}.values())
