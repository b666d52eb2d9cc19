"""Reading logs, scores and human grades into a lake."""

from verdictlake.api import LakePart


class Ingesting(LakePart):
    pass
