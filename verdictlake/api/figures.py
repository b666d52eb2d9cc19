"""Where quality stands."""

from verdictlake.api import LakePart


class Figures(LakePart):
    pass
