"""Which runs each revision of a rule, and each backfill, gives to a judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from pipelines.grading.config import Judge, Rule
from pipelines.grading.definitions import Definitions, version_of
from pipelines.grading.results import Assignment
from pipelines.grading.selection import Selections
from warehouse.engine import read_sql
from warehouse.snapshot import Snapshot
from warehouse.tables import FLAG, INTEGER, NUMBER, TEXT, TIME, columns

MOST_ATTEMPTS = 3
ALWAYS = datetime(1, 1, 1, tzinfo=UTC)
NO_END = 2**62

_SPANS = columns(
    span=INTEGER, selection=INTEGER, judge=TEXT, judge_version=TEXT, rule=TEXT, sample_percent=NUMBER,
    after=INTEGER, through=INTEGER, since=TIME, is_for_graded=FLAG, regrade_through=INTEGER,
)  # fmt: skip


@dataclass(frozen=True)
class Span:
    """One rule's hold, for one judge, on the runs whose sequence is in (after, through]."""

    rule: Rule
    judge: Judge
    version: str
    after: int = -1
    through: int = NO_END
    since: datetime | None = ALWAYS
    """None stands for the runs that have a grading already."""
    regrade_through: int | None = None
    is_backfill: bool = False


def standing_spans(definitions: Definitions, judge: Judge) -> Iterator[Span]:
    """Give what the judge's rules cover. A rule that is paused now covers nothing until it is resumed."""
    version = version_of(judge)
    for rule in sampling_rules(definitions, judge):
        if judge.is_free:
            yield Span(rule, judge, version)
            continue
        revisions = definitions.history["rule", rule.name]
        ends = [saved.sequence for saved in revisions[1:]] + [NO_END]
        for saved, end in zip(revisions, ends, strict=True):
            then: Rule = saved.value
            if (
                then.is_sampling
                and not saved.is_retired
                and judge.name in then.judges
                and saved.sequence < end
            ):
                yield Span(then, judge, version, saved.sequence, end)


def earlier_spans(definitions: Definitions, judge: Judge) -> list[Span]:
    """Give what the judge's rules, as they are now, would cover of the runs that came before them."""
    return [
        Span(rule, judge, version_of(judge), through=definitions.named("rule", rule.name).sequence)
        for rule in sampling_rules(definitions, judge)
    ]


def backfill_spans(
    definitions: Definitions, judge: Judge, backfills: Sequence[dict[str, Any]]
) -> Iterator[Span]:
    active = {rule.name for rule in sampling_rules(definitions, judge)}
    for row in backfills:
        if row["judge"] == judge.name and row["rule"] in active:
            rule = definitions.history["rule", row["rule"]][row["revision"] - 1].value
            reach = (row["last_sequence"], row["since"], row["regrade_through"])
            yield Span(rule, judge, version_of(judge), -1, *reach, is_backfill=True)


def sampling_rules(definitions: Definitions, judge: Judge) -> list[Rule]:
    rules = (saved.value for saved in definitions.current("rule").values())
    return [rule for rule in rules if rule.is_sampling and judge.name in rule.judges]


def reach_of(spans: Sequence[Span]) -> dict[str, int]:
    return {"after": min(span.after for span in spans), "through": max(span.through for span in spans)}


def query_spans(
    snapshot: Snapshot, name: str, spans: Sequence[Span], run_id: str | None = None, **values: Any
) -> pa.Table:
    """Run a query that reads `covered`: one row per run, or pair of runs, and judge that the spans sample."""
    rules = {span.rule.model_dump_json(): span.rule for span in spans}
    numbers = {body: number for number, body in enumerate(rules)}
    rows = [
        {"span": index, "selection": numbers[span.rule.model_dump_json()], "rule": span.rule.name}
        | {
            "judge": span.judge.name,
            "judge_version": span.version,
            "sample_percent": span.rule.sample_percent,
        }
        | {"after": span.after, "through": span.through, "regrade_through": span.regrade_through}
        | {"since": span.since or ALWAYS, "is_for_graded": span.since is None}
        for index, span in enumerate(spans)
    ]
    selections = Selections()
    covered = read_sql("grading/covered").replace("{matches}", selections.matches(list(rules.values())))
    return snapshot.sql(
        read_sql(name).replace("{covered}", covered),
        spans=pa.Table.from_pylist(rows, _SPANS),
        **reach_of(spans),
        run_id=run_id,
        most_attempts=MOST_ATTEMPTS,
        **{"part": 0, "parts": 1} | selections.values | values,
    )


def assignment_of(spans: Sequence[Span]) -> Assignment:
    """Take the spans that sampled a run. The highest rate among them was the run's chance."""
    first = min(spans, key=lambda span: (-span.rule.sample_percent, span.rule.name))
    notes = dict.fromkeys(span.rule.instructions for span in sorted(spans, key=lambda span: span.rule.name))
    instructions = "\n".join(filter(None, notes))
    return Assignment(first.judge, first.version, first.rule.name, first.rule.sample_percent, instructions)
