"""Finds a user's `module:function`, on Python's path or in the working folder."""

import sys
from collections.abc import Callable
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from operator import attrgetter
from pathlib import Path
from typing import Any

from warehouse.errors import VerdictlakeError


def load_function(target: str) -> Callable[..., Any]:
    module, _, name = target.partition(":")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    invalidate_caches()
    try:
        function: Callable[..., Any] = attrgetter(name)(import_module(module))
    except (Exception, SystemExit) as error:
        raise VerdictlakeError(
            f'Cannot load "{target}": {type(error).__name__}: {error}. '
            "Its module must be in the working folder, on PYTHONPATH or installed."
        ) from error
    if not callable(function):
        raise VerdictlakeError(f'"{target}" is not a function.')
    return function


def source_of(target: str, *first_folders: str) -> bytes:
    """Give the text of the function's module without running any of it, or nothing if it is not found."""
    folders, origin = [*first_folders, *sys.path, str(Path.cwd())], None
    for part in target.partition(":")[0].split("."):
        if part == "__main__" or (spec := PathFinder.find_spec(part, folders)) is None:
            return b""
        folders, origin = list(spec.submodule_search_locations or ()), spec.origin
    return Path(origin).read_bytes() if origin and Path(origin).is_file() else b""
