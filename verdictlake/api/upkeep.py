"""Compacting a lake, and deleting from it."""

from verdictlake.api import LakePart


class Upkeep(LakePart):
    pass
