"""Judges, rules and grading jobs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from pipelines.progress import SILENT, Progress
from verdictlake.api import LakePart, frame, instant
from warehouse.change import Change
from warehouse.errors import VerdictlakeError
from warehouse.figures.window import Window

if TYPE_CHECKING:
    from pipelines.grading.config import Config, Judge, Rule
    from pipelines.grading.definitions import Applied, Definitions, Saved
    from pipelines.grading.job import Graded
    from pipelines.grading.preview import RuleCost

Fields = Mapping[str, Any]
Kind = Literal["judge", "rule"]

_SPEND_GROUPS = ("agent", "judge", "day")
_TRIAL_VERDICTS = (
    "run_id", "agent", "rubric", "outcome", "score", "points", "max_points", "value", "unit",
    "method", "reasoning", "criteria",
)  # fmt: skip
_TRIAL_GRADINGS = (
    "run_id", "status", "error", "analysis", "prompt", "reply",
    "input_tokens", "output_tokens", "cost_usd", "duration_ms",
)  # fmt: skip


@dataclass(frozen=True)
class Trial:
    version: str
    verdicts: pl.DataFrame
    gradings: pl.DataFrame
    cost_usd: float | None
    """None when the model's price is unknown."""


class Grading(LakePart):
    def apply(self, config: str | os.PathLike[str] | Fields, *, prune: bool = False) -> "Applied":
        """Add or update the judges and rules of a YAML file or a dict. `prune` retires all the others."""
        from pipelines.grading import definitions
        from pipelines.grading.config import Config
        from pipelines.settings_file import Document, read_document

        try:
            document = Document(config) if isinstance(config, Mapping) else read_document(os.fspath(config))
            document.validated(Config)  # So that a bad file creates no lake.
            return self.store.write(lambda change: definitions.apply(change, document, prune=prune))
        except VerdictlakeError as error:
            if type(error) is not VerdictlakeError:
                raise
            raise VerdictlakeError(f"{error} Nothing was applied.") from None

    def config(self) -> "Config":
        """Give the current judges, rules and settings. `to_yaml()` gives them as a file for `apply`."""
        return self._definitions().config()

    def judges(self) -> "list[Saved[Judge]]":
        return list(self._definitions().current("judge").values())

    def rules(self) -> "list[Saved[Rule]]":
        return list(self._definitions().current("rule").values())

    def revisions(self, kind: Kind, name: str) -> pl.DataFrame:
        """List every saved state of a judge or rule, newest first."""
        return frame(self.store.snapshot().query("grading/revisions", kind=kind, name=name))

    def save_judge(self, fields: Fields, *, revision: int | None, restricted: bool = True) -> "Saved[Judge]":
        """Store one judge, unless someone else has since `revision`, which is None for a new one.

        `restricted` refuses what only a file may set: code to run, and where a key is sent.
        """
        from pipelines.grading import definitions

        def decide(change: Change) -> str:
            judge = _judge(fields, definitions.Definitions(change.snapshot), restricted)
            definitions.save(change, judge, revision)
            return judge.name

        name = self.store.write(decide)
        return self._definitions().named("judge", name)

    def save_rule(self, fields: Fields, *, revision: int | None) -> "Saved[Rule]":
        """Store one rule, unless someone else has since `revision`, which is None for a new one."""
        from pipelines.grading import definitions

        rule = _rule(fields)
        self.store.write(lambda change: definitions.save(change, rule, revision))
        return self._definitions().named("rule", rule.name)

    def retire(self, kind: Kind, name: str) -> None:
        """Take a judge or rule out of use. Its verdicts stay."""
        from pipelines.grading import definitions

        self.store.write(lambda change: definitions.retire(change, kind, name))

    def pause(self, rule: str) -> None:
        self._set_paused(rule, True)

    def resume(self, rule: str) -> None:
        self._set_paused(rule, False)

    def grade(
        self,
        *,
        since: str | date | None = None,
        run: str | None = None,
        judge: str | None = None,
        regrade: bool = False,
        dry_run: bool = False,
        max_cost: float | None = None,
        concurrency: int | None = None,
        batch: bool = False,
        cluster: Any = None,
        progress: Progress = SILENT,
    ) -> "Graded":
        """Grade what is due, or one `run`. A failed grading or a stopped judge is in the result, not raised.

        `since`, a date or "all", also takes the runs that came before their rule. `regrade` grades again what
        has a verdict. `cluster` is a Dask client or a scheduler's address.
        """
        from pipelines.grading.job import Job
        from pipelines.models.caller import Limits

        job = Job(self.store, Limits(max_cost, concurrency, cluster, batch), progress, dry_run=dry_run)
        if run is None:
            return job.grade_due(judge, _start_of_backfill(since), regrade)
        if since is not None or batch:
            raise VerdictlakeError(
                "--run grades one run at once, so it goes with neither --since nor --batch."
            )
        return job.grade_run(run, judge)

    def estimate_rule(self, fields: Fields) -> "RuleCost":
        """Say how many runs a rule would take and what they would cost, before it is saved."""
        from pipelines.grading.preview import estimate_rule

        return estimate_rule(self.store.snapshot(), _rule(fields))

    def try_judge(
        self,
        judge: "Fields | Judge | str",
        runs: Iterable[str] | None = None,
        *,
        agent: str | None = None,
        count: int = 5,
        restricted: bool = False,
        max_cost: float | None = None,
        progress: Progress = SILENT,
    ) -> Trial:
        """Run a draft or a saved judge on the given runs, or on the latest. No verdict is stored."""
        from pipelines.grading.definitions import version_of
        from pipelines.grading.trial import try_judge
        from pipelines.models.caller import Limits

        known = self._definitions()
        draft = (
            known.named("judge", judge).value if isinstance(judge, str) else _judge(judge, known, restricted)
        )
        if runs is None:
            runs = self.store.snapshot().query("grading/recent_runs", agent=agent, count=count)[0].to_pylist()
        if not (run_ids := [runs] if isinstance(runs, str) else list(runs)):
            raise VerdictlakeError("There are no completed runs to try the judge on. Ingest some first.")
        rows, verdicts = try_judge(self.store, draft, run_ids, Limits(max_cost), progress)
        gradings = frame(rows)
        costs = gradings.filter(pl.col("calls") > 0)["cost_usd"]
        cost = None if costs.has_nulls() else float(costs.sum())
        return Trial(
            version_of(draft), frame(verdicts).select(_TRIAL_VERDICTS), gradings.select(_TRIAL_GRADINGS), cost
        )

    def why(self, run_id: str) -> pl.DataFrame:
        """Say, for each rule and judge, why a run was or was not graded."""
        from pipelines.grading.why import why

        schema = dict.fromkeys(("rule", "judge", "state", "reason"), pl.String)
        return pl.DataFrame(list(why(self.store.snapshot(), run_id)), schema)

    def spend(
        self,
        window: str = "30d",
        end: date | str | None = None,
        tz: str = "UTC",
        *,
        by: Sequence[str] = _SPEND_GROUPS,
        agent: str | None = None,
        judge: str | None = None,
    ) -> pl.DataFrame:
        """Give billable runs and provider cost. `cost_usd` leaves out the `unpriced_calls`."""
        days, by = Window.parse(window, end, tz), [by] if isinstance(by, str) else list(by)
        if unknown := set(by) - set(_SPEND_GROUPS):
            raise VerdictlakeError(f'Spend is listed by agent, judge or day, not by "{min(unknown)}".')
        rows = self.store.snapshot().query("spend/by_day", by=by, agent=agent, judge=judge, **days.values())
        return frame(rows).drop(set(_SPEND_GROUPS) - set(by))

    def _definitions(self) -> "Definitions":
        from pipelines.grading.definitions import Definitions

        return Definitions(self.store.snapshot())

    def _set_paused(self, rule: str, paused: bool) -> None:
        from pipelines.grading import definitions

        self.store.write(lambda change: definitions.set_paused(change, rule, paused=paused))


def _judge(fields: "Fields | Judge", known: "Definitions", restricted: bool) -> "Judge":
    from pipelines.grading.config import Judge
    from pipelines.grading.restrictions import refuse_unsafe_edit
    from pipelines.settings_file import Document

    judge = Document(fields).validated(Judge)
    if restricted:
        saved = known.current("judge").get(judge.name)
        refuse_unsafe_edit(judge, saved.value if saved else None)
    return judge


def _rule(fields: Fields) -> "Rule":
    from pipelines.grading.config import Rule
    from pipelines.settings_file import Document

    return Document(fields).validated(Rule)


def _start_of_backfill(since: str | date | None) -> datetime | None:
    from pipelines.grading.coverage import ALWAYS

    return ALWAYS if since == "all" else instant(since, '--since takes "all" or a date')
