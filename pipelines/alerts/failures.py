"""Alerts for a judge that keeps failing, whose silence would look like health."""

from pipelines.alerts.alert import Alert
from pipelines.alerts.news import News
from warehouse.change import Change
from warehouse.tables.alerts import FAILING_JUDGES

_LAST_RUNS = 10
_FEWEST_FAILURES = 3
_FAILING_FROM = 0.5
_RECOVERED_AT = 0.2  # Well under the other share, so that a judge on the edge does not alert again and again.


def check_failures(change: Change, news: News) -> list[Alert]:
    were_failing = {row["judge"] for row in news.lake.rows("alerts/failing_judges")}
    failing, alerts = set(were_failing), []
    for judge in sorted({row["judge"] for row in news.touched if row["failed"] or row["judge"] in failing}):
        (latest,) = news.lake.rows("alerts/failures", judge=judge, checked=news.checked, size=_LAST_RUNS)
        failed, n = latest.pop("failed"), latest["n"]
        if failed <= _RECOVERED_AT * n:
            failing.discard(judge)
        elif judge not in failing and failed >= max(_FEWEST_FAILURES, _FAILING_FROM * n):
            failing.add(judge)
            message = f"{judge} failed to grade {failed} of its last {n} runs. Those runs have no score."
            alerts.append(
                Alert(fired_at=change.now, kind="judge_failing", judge=judge, message=message, **latest)
            )
    if failing != were_failing:
        change.replace(FAILING_JUDGES, [{"judge": judge} for judge in sorted(failing)])
    return alerts
