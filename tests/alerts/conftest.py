from datetime import UTC, datetime, timedelta

import pytest

from pipelines.alerts import after_job
from pipelines.progress import Progress
from tests.support.inboxes import mail, webhook  # noqa: F401
from tests.support.rows import a_run, a_verdict, store_runs, store_verdicts


class Jobs(Progress):
    """Stores scores as a job would, each on a run that is a minute later than the last."""

    def __init__(self, lake):
        self.lake = lake
        self.clock = datetime.now(UTC) - timedelta(days=30)
        self.said = []

    def say(self, message):
        self.said.append(message)

    def watch(self, below=0.6, drift=False, **alert):
        judge = {"name": "q", "python": "judges:grade", "alert": {"below": below, **alert}}
        self.lake.apply({"judges": [judge], "drift": {"enabled": drift}})
        return self

    def store(self, scores, *, at=None, run=None, **fields):
        first = at or self.clock
        self.runs = [a_run(first + timedelta(minutes=n), **run or {}) for n in range(len(scores))]
        self.clock += timedelta(minutes=0 if at else len(scores))
        store_runs(self.lake, self.runs)
        self.regrade(self.runs, scores, **fields)

    def regrade(self, runs, scores, **fields):
        store_verdicts(self.lake, [a_verdict(*pair, **fields) for pair in zip(runs, scores, strict=True)])

    def finish(self):
        return after_job(self.lake.store, self)

    def __call__(self, scores, **fields):
        """Run one job, and give the alerts that it raised."""
        self.store(scores, **fields)
        return self.finish().raised


@pytest.fixture
def job(lake):
    return Jobs(lake)
