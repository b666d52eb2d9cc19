"""What a rule would take and cost, judged by the latest runs."""

from dataclasses import dataclass, field
from datetime import timedelta

import pyarrow.compute as pc

from pipelines.grading.config import Rule
from pipelines.grading.coverage import Span, assignment_of, query_spans
from pipelines.grading.definitions import Definitions, version_of
from pipelines.grading.estimates import Estimate, estimate_work, total_cost
from pipelines.grading.work import Work
from warehouse.snapshot import Snapshot

_LOOK_BACK = timedelta(days=30)


@dataclass(frozen=True)
class RuleCost:
    days: int = 1
    """From the first matching run to the last, within the agents' latest 30 days."""
    matching_runs: int = 0
    sampled_runs: int = 0
    judges: list[Estimate] = field(default_factory=list)

    @property
    def runs_per_week(self) -> float:
        return self.sampled_runs / self.days * 7

    @property
    def usd_per_day(self) -> float | None:
        cost = total_cost(self.judges)
        return None if cost is None else cost / self.days


def estimate_rule(snapshot: Snapshot, rule: Rule) -> RuleCost:
    definitions = Definitions(snapshot)
    judges = [definitions.named("judge", name).value for name in rule.judges]
    if (last := snapshot.rows("grading/latest_start", agents=rule.agents)[0]["started_at"]) is None:
        return RuleCost()
    since, everything = last - _LOOK_BACK, rule.model_copy(update={"sample_percent": 100})
    # A pair's production run may be older than its candidate.
    recent = snapshot.narrowed(since, last) if rule.mode == "single" else snapshot
    spans = [Span(rule, judge, version_of(judge), since=since) for judge in judges]
    matching = query_spans(recent, "grading/sampled", [Span(everything, judges[0], "", since=since)])
    if not len(matching):
        return RuleCost()
    rows = query_spans(recent, "grading/sampled", spans)
    work = Work(
        rows.append_column("assignment", rows["spans"].cast("int64")), [assignment_of([s]) for s in spans], 0
    )
    first, last = pc.min_max(matching["started_at"]).as_py().values()
    days = min((last - first).days + 1, _LOOK_BACK.days)
    return RuleCost(days, len(matching), len(work) // len(judges), estimate_work(snapshot, work))
