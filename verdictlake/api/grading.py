"""Judges, rules and grading jobs."""

from verdictlake.api import LakePart


class Grading(LakePart):
    pass
