"""Alerts, and who hears of them."""

from verdictlake.api import LakePart


class Alerting(LakePart):
    pass
