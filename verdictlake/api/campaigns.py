"""Tests of a model or agent before rollout."""

from verdictlake.api import LakePart


class Campaigns(LakePart):
    pass
