"""`grade`: one job, from what is due to what the user is told."""

import shlex
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from pipelines import alerts
from pipelines.grading.coverage import MOST_ATTEMPTS, earlier_spans, sampling_rules
from pipelines.grading.estimates import Estimate, estimate_work, total_cost
from pipelines.grading.free_work import grade_free
from pipelines.grading.paid_work import grade_paid
from pipelines.grading.picks import picked_work
from pipelines.grading.plan import Plan, find
from pipelines.grading.recording import Tally
from pipelines.grading.work import Work
from pipelines.models import provider
from pipelines.models.caller import Caller, Limits
from pipelines.models.session import run_session
from pipelines.outages import through_outage
from pipelines.progress import Progress
from pipelines.wording import counted, money
from warehouse.store import Store
from warehouse.tables.spend import BATCHED_CALLS


@dataclass
class Graded:
    completed: int = 0
    failed: int = 0
    held_back: int = 0
    """Gradings that are still due, for a reason that `problems` gives."""
    batched: int = 0
    """Gradings that this job put into a provider's batch."""
    calls: int = 0
    cost_usd: float | None = 0.0
    """None if no call had a known price."""
    unpriced_calls: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    estimate: list[Estimate] | None = None
    """What a dry run found due."""

    @property
    def is_clean(self) -> bool:
        return not (self.failed or self.problems)


class Job:
    def __init__(self, store: Store, limits: Limits, progress: Progress, *, dry_run: bool) -> None:
        self._store, self._limits, self._progress, self._is_dry = store, limits, progress, dry_run
        self._graded, self._tally = Graded(), Tally()

    def grade_due(self, judge: str | None, since: datetime | None, regrade: bool) -> Graded:
        store, snapshot = self._store, self._store.snapshot()
        if snapshot.files(BATCHED_CALLS) and not self._is_dry:
            self._count(run_session(store, _collect, Limits(cluster=self._limits.cluster), self._progress))
            snapshot = store.snapshot()
        plan = Plan(snapshot, judge, since, regrade)
        self._check(plan.found.due)
        if self._is_dry:
            self._graded.estimate = estimate_work(snapshot, plan.found.due, batch=self._limits.batch)
            self._explain_idle_judges(plan)
            return self._graded
        store.write(plan.begin)
        self._do(plan.found.due)
        plan.advance(self._tally)
        self._explain_idle_judges(plan)
        through_outage(partial(store.write, plan.end), self._progress)
        return self._end(f" Later jobs try a run again, up to {MOST_ATTEMPTS} times in all.")

    def grade_run(self, run_id: str, judge: str | None) -> Graded:
        snapshot = self._store.snapshot()
        self._check(work := picked_work(snapshot, run_id, judge))
        if self._is_dry:
            return Graded(estimate=estimate_work(snapshot, work))
        names = [each.name for each in work.judges]
        self._store.write(lambda change: change.audit("run picked", run_id, judges=names))
        self._do(work)
        tally = self._tally
        if tally.completed + tally.failed + tally.held_back + self._graded.batched < len(work):
            self._graded.notes.append("Another job is grading this run.")
        return self._end("")

    def _check(self, work: Work) -> None:
        if self._limits.max_cost is not None or self._limits.batch:
            for model in (judge.model_settings for judge in work.judges if judge.model):
                self._limits.check(model, provider.terms_of(model))

    def _do(self, work: Work) -> None:
        free, paid = work.of(lambda judge: judge.is_free), work.of(lambda judge: not judge.is_free)
        grade_free(self._store, free, self._tally, self._progress, self._limits.cluster)

        async def session(caller: Caller) -> Caller:
            await grade_paid(caller, paid, self._tally)
            return caller

        if len(paid):
            calls = 0 if self._limits.batch else len(paid.of(lambda judge: judge.model is not None))
            self._count(run_session(self._store, session, self._limits, self._progress, expected_calls=calls))

    def _count(self, caller: Caller) -> None:
        graded, ledger = self._graded, caller.ledger
        graded.calls += ledger.calls
        graded.unpriced_calls += ledger.unpriced_calls
        graded.cost_usd = (
            None if 0 < graded.calls == graded.unpriced_calls else (graded.cost_usd or 0) + ledger.cost_usd
        )
        graded.batched += len(caller.batches.submitted)
        graded.problems += caller.problems
        for judge, message in caller.stopped.items():
            alert = partial(alerts.raise_alert, self._store, "judge_stopped", message, judge=judge)
            through_outage(alert, self._progress)

    def _end(self, about_failures: str) -> Graded:
        graded, tally = self._graded, self._tally
        graded.completed, graded.failed, graded.held_back = tally.completed, tally.failed, tally.held_back
        for judge, count in tally.failed_by.items():
            example = "" if count == 1 else " One cause:"
            graded.problems.append(
                f'The judge "{judge}" failed on {counted(count, "run")}.{example} {tally.errors[judge]}'
            )
        if tally.failed and about_failures:
            graded.notes.append(about_failures.strip())
        if through_outage(partial(alerts.after_job, self._store, self._progress), self._progress).unsent:
            graded.problems.append("Some notices of alerts could not be sent. The next job sends them.")
        return graded

    def _explain_idle_judges(self, plan: Plan) -> None:
        notes, found = self._graded.notes, plan.found
        if not any(sampling_rules(plan.definitions, judge) for judge in plan.judges):
            notes.append("No active rule gives runs to a judge. Add one with `verdictlake apply FILE`.")
        if waiting := len(found.taken):
            notes.append(f"Gradings that another job or a provider's batch is working on: {waiting:,}.")
        busy = {judge.name for work in (found.due, found.taken) for judge in work.judges}
        for judge in plan.judges:
            if judge.is_free or judge.name in busy:
                continue
            bookmark = plan.bookmarks[judge.name]
            if bookmark["earlier_runs"] is None:
                earlier = find(plan.snapshot, earlier_spans(plan.definitions, judge)).due
                bookmark["earlier_runs"] = len(earlier)
                bookmark["earlier_usd"] = total_cost(estimate_work(plan.snapshot, earlier))
            if count := bookmark["earlier_runs"]:
                usd = bookmark["earlier_usd"]
                cost = "no model calls of ours" if judge.python else f"estimated cost: {money(usd)}"
                notes.append(
                    f'The rules of the judge "{judge.name}" also match {counted(count, "run")} '
                    f"from before them. To grade those ({cost}): "
                    f"verdictlake grade --since all --judge {shlex.quote(judge.name)}"
                )


async def _collect(caller: Caller) -> Caller:
    await caller.batches.collect()
    return caller
