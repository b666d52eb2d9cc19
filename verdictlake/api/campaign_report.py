"""A campaign's report, and the comparison of two."""

from dataclasses import asdict
from typing import Any

import polars as pl

from pipelines.campaigns import gates, portable
from pipelines.campaigns.comparison import Compared, sides_of
from pipelines.campaigns.records import ACTIVE, Row, max_cost_of
from pipelines.campaigns.report import Answer, Figures
from verdictlake.api import frame

_ABOUT = (
    "campaign_id", "name", "type", "status", "message", "started_at", "tests", "iterations", "answers",
    "planned", "grader_model", "cost_usd", "is_gated", "is_imported",
)  # fmt: skip
_FALLEN = dict.fromkeys(("test_id", "prompt", "grader"), pl.String) | dict.fromkeys(
    ("before", "after", "difference"), pl.Float64
)


class Report:
    """A campaign as it stood when the report was asked for."""

    def __init__(self, figures: Figures) -> None:
        self._figures = figures
        self.campaign_id = figures.campaign_id
        self.tag = figures.tag
        self.about: Row = figures.campaign
        """Its row of the `campaigns` view."""

    @property
    def status(self) -> str:
        """`preparing`, `running`, `completed`, `cancelled`, `stopped` or `interrupted`."""
        return str(self.about["status"])

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def can_resume(self) -> bool:
        return self.status in ("cancelled", "stopped", "interrupted") and not self.about["is_imported"]

    @property
    def max_cost(self) -> float | None:
        """The cap that it was started with, in USD."""
        return max_cost_of(self._figures.snapshot, self.about)

    @property
    def tags(self) -> list[str]:
        return self._figures.tags

    @property
    def test_count(self) -> int:
        return self._figures.test_count

    def targets(self) -> pl.DataFrame:
        """Give each target's test score (`low`, `high`), decision path, and numbers of answers."""
        return frame(self._figures.targets)

    def graders(self) -> pl.DataFrame:
        """Give each grader's mean, range and counts, for each target."""
        return frame(self._figures.graders)

    def tests(self, limit: int | None = None, offset: int = 0, worst_first: bool = True) -> pl.DataFrame:
        """Give each test's lowest scoring grader, for each target."""
        return frame(self._figures.tests(limit, offset, worst_first))

    def answers(self, test_id: str | None = None) -> list[Answer]:
        """Give the runs with their verdicts, of one test or of all."""
        return self._figures.answers(test_id)

    def summary(self) -> dict[str, Any]:
        """Give what `campaign run --json` prints. The figures at the top are the weakest target's."""
        graders = self._figures.graders.to_pylist()
        targets: list[dict[str, Any]] = []
        for row in self._figures.targets.to_pylist():
            its = [each for each in graders if each["target"] == row["target"]]
            idle = [each["name"] for each in its if not (each["scored"] or each["measured"])]
            score = {"low": row.pop("low"), "high": row.pop("high")}
            targets.append(row | {"test_score": score, "graders": its, "coverage": {"scored_no_test": idle}})
        weakest = min(targets, key=lambda each: each["test_score"]["low"] or 0)
        about = {key: self.about[key] for key in _ABOUT}
        return about | weakest | {"targets": targets, "data": self.about["data"] or []}

    def problems(self, fail_under: float | None = None, no_worse_than: str | None = None) -> list[str]:
        """Give the reasons why the campaign does not pass: what it lacks, and each gate that it misses."""
        reasons = gates.shortfalls(self._figures)
        if fail_under is not None:
            reasons += gates.under(self._figures, fail_under)
        if no_worse_than is not None:
            reasons += gates.worse_than(self._figures, sides_of(self._figures.snapshot, no_worse_than))
        return reasons

    def to_json(self) -> bytes:
        """Give the whole campaign as the file that `import_campaign` reads."""
        whole = Report(Figures(self._figures.snapshot, self.about)) if self.tag else self
        return portable.export(whole._figures, whole.summary()["targets"])

    def to_html(self) -> str:
        """Give one page that needs no other file, script or network."""
        from verdictlake.display.campaigns import document

        return document(self)

    def to_junit(self, fail_under: float | None = None, no_worse_than: str | None = None) -> bytes:
        """Give JUnit XML. A test fails when a scoring grader's mean is under `fail_under`, by default 1."""
        from pipelines.campaigns.junit import junit

        return junit(
            self._figures, 1 if fail_under is None else fail_under, self.problems(fail_under, no_worse_than)
        )

    def __repr__(self) -> str:
        return f"<Report of {self.campaign_id}, {self.status}>"

    def _repr_html_(self) -> str:
        from verdictlake.display import campaigns, html

        return html.for_notebook(campaigns.summary(self))


class Comparison:
    """Differences are the second side minus the first."""

    def __init__(self, compared: Compared) -> None:
        self._compared = compared
        self.before, self.after, self.notes = compared.before, compared.after, compared.notes

    def graders(self) -> pl.DataFrame:
        """Give each grader's difference, with its 95% interval over the tests that both sides have."""
        return pl.DataFrame(self._compared.graders)

    def worse(self) -> pl.DataFrame:
        """Give each test and scoring grader whose score fell, furthest first."""
        return pl.DataFrame(self._compared.worse, _FALLEN)

    def summary(self) -> dict[str, Any]:
        return asdict(self._compared)

    def __repr__(self) -> str:
        return f"<Comparison of {self.before} with {self.after}>"

    def _repr_html_(self) -> str:
        from verdictlake.display import campaigns, html

        return html.for_notebook(campaigns.comparison(self))
