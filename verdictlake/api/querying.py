"""SQL over the views."""

from verdictlake.api import LakePart


class Querying(LakePart):
    pass
