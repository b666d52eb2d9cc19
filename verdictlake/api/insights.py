"""Why a score moved, how candidates compare, and how far a judge can be trusted."""

from verdictlake.api import LakePart


class Insights(LakePart):
    pass
