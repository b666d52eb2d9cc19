"""Single runs, and lists of them."""

from verdictlake.api import LakePart


class Evals(LakePart):
    pass
