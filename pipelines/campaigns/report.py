"""Reads a campaign's figures and answers, from one snapshot."""

from collections import defaultdict
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec
import pyarrow as pa

from pipelines.campaigns import records
from pipelines.run import Run
from pipelines.run_rows import from_rows
from warehouse.errors import NotFoundError, did_you_mean
from warehouse.snapshot import Snapshot

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Evidence(msgspec.Struct):
    quote: str
    is_found: bool | None = None
    place: str | None = None


class Mark(msgspec.Struct):
    name: str
    status: Literal["pass", "partial", "fail", "info"]
    points: float | None = None
    max_points: float | None = None
    reasoning: str | None = None
    evidence: list[Evidence] | None = None


class Verdict(msgspec.Struct, omit_defaults=True):
    grader: str
    outcome: Literal["scored", "measured", "not_applicable", "failed"]
    score: Share | None = None
    points: float | None = None
    max_points: float | None = None
    value: Annotated[float, msgspec.Meta(ge=0, le=1e18)] | None = None
    unit: str | None = None
    method: str | None = None
    reasoning: str | None = None
    criteria: list[Mark] | None = None
    graded_at: Annotated[datetime, msgspec.Meta(tz=True)] | None = None

    def __post_init__(self) -> None:
        if (self.outcome == "scored") != (self.score is not None):
            raise ValueError("A verdict has a score exactly when its outcome is `scored`")


class Answer(msgspec.Struct):
    target: str
    test_id: str
    iteration: int
    run: Run
    verdicts: list[Verdict] = []

    @property
    def reasoning(self) -> str:
        return "\n\n".join(str(step.output) for step in self.run.steps if step.name == "reasoning")


class Figures:
    """A campaign's numbers, over the tests with one tag or over all."""

    def __init__(self, snapshot: Snapshot, campaign: records.Row, tag: str | None = None) -> None:
        self.campaign = campaign
        self.campaign_id: str = campaign["campaign_id"]
        self.tag = tag
        self.snapshot = snapshot
        # However large the lake, only files from the time of the campaign's answers are opened.
        span = [campaign[key] or campaign["started_at"] for key in ("first_answer_at", "last_answer_at")]
        self._narrow = snapshot.narrowed(*span)
        if tag is not None and tag not in self.tags:
            raise NotFoundError(
                f'No test in this campaign has the tag "{tag}".{did_you_mean(tag, self.tags)}'
            )

    def query(self, name: str, **values: Any) -> pa.Table:
        targets = [{"target": each["name"], "place": n} for n, each in enumerate(self.campaign["targets"])]
        graders = [
            each | {"grader": each["name"], "place": n} for n, each in enumerate(self.campaign["graders"])
        ]
        return self._narrow.query(
            f"campaigns/{name}",
            campaign_id=self.campaign_id,
            tag=self.tag,
            chosen_targets=pa.Table.from_pylist(targets),
            chosen_graders=pa.Table.from_pylist(graders).drop_columns("name"),
            **values,
        )

    @cached_property
    def tags(self) -> list[str]:
        return list(self.query("tags")["tag"].to_pylist())

    @cached_property
    def test_count(self) -> int:
        return int(self.query("test_count")["tests"][0].as_py())

    @cached_property
    def results(self) -> pa.Table:
        return self.query("results")

    @cached_property
    def graders(self) -> pa.Table:
        return self.query("graders", results=self.results)

    @cached_property
    def targets(self) -> pa.Table:
        return self.query("targets", results=self.results, grader_figures=self.graders)

    @cached_property
    def test_scores(self) -> pa.Table:
        return self.query("test_scores", results=self.results)

    def tests(self, limit: int | None, offset: int, worst_first: bool) -> pa.Table:
        return self.query(
            "test_page", results=self.results, limit=limit, offset=offset, worst_first=worst_first
        )

    def answers(self, test_id: str | None = None) -> list[Answer]:
        tests = self.query("tests", test_id=test_id).select(["position", "test_id", "tags"]).to_pylist()
        if test_id is not None and not tests:
            raise NotFoundError(f'This campaign has no test "{test_id}".')
        ids = {test["position"]: test["test_id"] for test in tests if self.tag in (None, *test["tags"])}
        slots = self.query("answers", position=None if test_id is None else tests[0]["position"])
        runs = {run.run_id: run for run in from_rows(self.query("runs", test_id=test_id))}
        order = [grader["name"] for grader in self.campaign["graders"]]
        verdicts = defaultdict(list)
        for row in self.query("verdicts", answers=slots).to_pylist():
            if row["grader"] in order:
                verdicts[row["run_id"]].append(msgspec.convert(row, Verdict))
        targets = [target["name"] for target in self.campaign["targets"]]
        return [
            Answer(
                slot["target"],
                ids[slot["position"]],
                slot["iteration"],
                runs[slot["run_id"]],
                sorted(verdicts[slot["run_id"]], key=lambda verdict: order.index(verdict.grader)),
            )
            for slot in sorted(slots.to_pylist(), key=lambda s: (s["position"], targets.index(s["target"])))
            if slot["position"] in ids
        ]
