"""Tests of a model or agent before rollout."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl

from pipelines.progress import SILENT, Progress
from verdictlake import samples
from verdictlake.api import LakePart
from warehouse.errors import VerdictlakeError, did_you_mean
from warehouse.snapshot import Snapshot

if TYPE_CHECKING:
    from pipelines.campaigns.catalog import Catalog
    from pipelines.campaigns.estimate import Estimate
    from pipelines.campaigns.plan import Plan
    from pipelines.executor import Cluster
    from verdictlake.api.campaign_report import Comparison, Report

Source: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | Plan"
"""A campaign's file, or its fields."""

_LISTED = ("campaign_id", "name", "type", "status", "started_at", "targets", "tests", "answers", "planned")


class Campaigns(LakePart):
    def graders(self) -> pl.DataFrame:
        """List the built-in graders, with what each measures and needs."""
        from pipelines.grading.graders import ModelGrader, all_graders

        return pl.DataFrame(
            {key: getattr(grader, key) for key in ("name", "group", "measures", "needs", "reads_steps")}
            | {"needs_model": isinstance(grader, ModelGrader), "report_only": grader.is_report_only}
            for grader in all_graders().values()
        )

    def plan_campaign(self, source: Source) -> "Plan":
        """Check a campaign and read its tests. Nothing is stored or sent."""
        from pipelines.campaigns.plan import Plan

        return source if isinstance(source, Plan) else self.campaign_catalog().plan(source)

    def estimate_campaign(self, source: Source) -> "Estimate":
        from pipelines.campaigns.estimate import estimate

        return estimate(self.plan_campaign(source))

    def run_campaign(
        self,
        source: Source,
        *,
        fresh: bool = False,
        max_cost: float | None = None,
        concurrency: int | None = None,
        cluster: "Cluster" = None,
        progress: Progress = SILENT,
    ) -> "Report":
        """Run a campaign to its end. Unless `fresh`, an unfinished one with the same plan is resumed."""
        from pipelines.campaigns.running import Start, run_campaign
        from pipelines.models.session import Limits

        plan, limits = self.plan_campaign(source), Limits(max_cost, concurrency, cluster)
        return self.campaign(run_campaign(self.store, plan, Start(is_fresh=fresh), limits, progress))

    def resume_campaign(
        self,
        campaign: str,
        *,
        max_cost: float | None = None,
        concurrency: int | None = None,
        cluster: "Cluster" = None,
        progress: Progress = SILENT,
    ) -> "Report":
        """Ask for the answers that a campaign lacks, and grade what has no completed grading.

        `max_cost` covers what it has spent already. By default it is the cap that it was started with.
        """
        from pipelines.campaigns.running import Start, run_campaign
        from pipelines.models.session import Limits

        campaign_id, plan = self._stored_plan(campaign)
        limits = Limits(max_cost, concurrency, cluster)
        return self.campaign(run_campaign(self.store, plan, Start(campaign_id), limits, progress))

    def start_campaign(
        self, source: "Source | None" = None, *, resume: str | None = None, max_cost: float | None = None
    ) -> str:
        """Start or resume a campaign in a thread, and give its id as soon as it is under way."""
        from pipelines.campaigns.running import Start, run_campaign
        from pipelines.models.session import Limits

        campaign_id, plan = self._stored_plan(resume) if resume else (None, self.plan_campaign(source or {}))
        started: Future[str] = Future()

        def run() -> None:
            try:
                start = Start(campaign_id, is_fresh=not resume, on_start=started.set_result)
                run_campaign(self.store, plan, start, Limits(max_cost), SILENT)
            except Exception as error:
                if not started.done():
                    started.set_exception(error)
                elif not isinstance(error, VerdictlakeError):  # The campaign's state holds any other.
                    raise

        # The copied context names the caller to the audit log.
        Thread(target=copy_context().run, args=(run,), daemon=True).start()
        return started.result()

    def cancel_campaign(self, campaign: str) -> str:
        """Have a campaign stop, wherever it runs. What it has finished is kept."""
        from pipelines.campaigns.records import cancel

        self.store.snapshot()
        return self.store.write(partial(cancel, wanted=campaign))

    def campaigns(self) -> pl.DataFrame:
        """List the campaigns, newest first."""
        from pipelines.campaigns.records import all_campaigns

        rows = [
            row | {"targets": [target["name"] for target in row["targets"]]}
            for row in all_campaigns(self.store.snapshot())
        ]
        return pl.DataFrame(rows, schema=[*_LISTED, "is_imported", "is_gated"], infer_schema_length=None)

    def campaign(self, campaign: str, tag: str | None = None) -> "Report":
        """Give the report of the campaign with this id, or of the latest one with this name."""
        from pipelines.campaigns.records import find
        from pipelines.campaigns.report import Figures
        from verdictlake.api.campaign_report import Report

        snapshot = self.store.snapshot()
        return Report(Figures(snapshot, find(snapshot, campaign), tag))

    def compare_campaigns(self, before: str, after: str | None = None) -> "Comparison":
        """Compare two sides, each `ID` or `ID:TARGET`, or the two targets of one campaign."""
        from pipelines.campaigns.comparison import choose_sides, compare
        from verdictlake.api.campaign_report import Comparison

        return Comparison(compare(*choose_sides(self.store.snapshot(), before, after)))

    def import_campaign(self, file: str | os.PathLike[str] | bytes, name: str = "The file") -> "Report":
        """Store an exported report, from its path or its content. One that the lake has adds nothing."""
        from pipelines.campaigns import portable

        report = portable.read(file, name) if isinstance(file, bytes) else portable.read_file(Path(file))
        self.store.write(partial(portable.store, file=report))
        return self.campaign(report.campaign_id)

    def register_campaign(self, path: str | os.PathLike[str]) -> None:
        """Let pages use a file's targets, grader model and test sets. Running the file does this too."""
        from pipelines.campaigns.catalog import remember

        self.store.write(partial(remember, plan=self.plan_campaign(path)))

    def add_to_test_set(self, name: str, runs: str | Iterable[str] | pl.DataFrame) -> int:
        """Make runs into tests, with their tool results as fixtures, and give the number that are new."""
        from pipelines.campaigns.from_runs import save_as_tests

        if isinstance(runs, pl.DataFrame) and "run_id" not in runs.columns:
            raise VerdictlakeError("The frame has no column run_id. Nothing was added.")
        run_ids = (
            runs["run_id"] if isinstance(runs, pl.DataFrame) else [runs] if isinstance(runs, str) else runs
        )
        self.store.snapshot()
        if (taken := self.campaign_catalog().sets.get(name.strip())) and taken.source != "lake":
            raise VerdictlakeError(
                f'The test set "{name}" is a file. Choose another name. Nothing was added.'
            )
        return self.store.write(partial(save_as_tests, name=name, run_ids=list(run_ids)))

    def test_sets(self) -> pl.DataFrame:
        """List the test sets that a campaign can name, and why any of them is unavailable."""
        return pl.DataFrame(
            [
                (name, len(each.test_set.tests) if each.test_set else 0, each.source, each.unavailable)
                for name, each in self.campaign_catalog().sets.items()
            ],
            {"name": pl.String, "tests": pl.Int64, "source": pl.String, "unavailable": pl.String},
            orient="row",
        )

    def test_set_yaml(self, name: str) -> str:
        """Give a test set as a file to edit, and to name in a campaign."""
        import yaml

        sets = self.campaign_catalog().sets
        if name not in sets:
            raise VerdictlakeError(f'There is no test set "{name}".{did_you_mean(name, sets)}')
        fields = sets[name].usable().model_dump(mode="json", exclude_defaults=True)
        return yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)

    def campaign_catalog(self) -> "Catalog":
        """Give the targets, grader models and test sets that this lake knows."""
        from pipelines.campaigns.catalog import Catalog

        snapshot: Snapshot | None = self.store.snapshot() if self.store.exists() else None
        return Catalog(snapshot, samples.DEMO_CAMPAIGN, samples.TEST_SETS)

    def _stored_plan(self, campaign: str) -> "tuple[str, Plan]":
        from pipelines.campaigns.records import find, stored_plan

        snapshot = self.store.snapshot()
        row = find(snapshot, campaign)
        return row["campaign_id"], stored_plan(snapshot, row)
