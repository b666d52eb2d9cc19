"""Made-up scores with a known truth, and lakes that hold them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any
from uuid import uuid4

import numpy as np
import polars as pl
from numpy.random import Generator

from verdictlake import Lake
from warehouse.change import Change, new_row_ids
from warehouse.statistics.intervals import Numbers, Samples
from warehouse.tables.people import HUMAN_GRADES
from warehouse.tables.runs import RUNS
from warehouse.verdicts import record_verdicts

LAST_DAY = date(2026, 11, 30)
DAYS = 60
FIRST_DAY = np.datetime64(LAST_DAY) - (DAYS - 1)


@dataclass(frozen=True)
class Scores:
    """A kind of score: how one is drawn for each true mean, and the range that usual means lie in."""

    name: str
    draw: Callable[[Generator, Numbers], Numbers]
    lowest: float
    highest: float

    def usual_means(self, rng: Generator, count: int) -> Numbers:
        """Draw the means of agents that work, and so have room to fall."""
        return rng.uniform(max(self.lowest, 0.7), self.highest, count)


def _pass_or_fail(rng: Generator, means: Numbers) -> Numbers:
    return (rng.random(means.shape) < means).astype(float)


def _graded(rng: Generator, means: Numbers) -> Numbers:
    """Points out of 15, with a standard deviation of 0.25."""
    strength = np.maximum((1 - 1 / 15) / (0.25**2 / (means * (1 - means)) - 1 / 15) - 1, 0.1)
    return rng.binomial(15, rng.beta(means * strength, (1 - means) * strength)) / 15


def _nearly_always_1(rng: Generator, means: Numbers) -> Numbers:
    """Full marks, but for a few runs that get anything up to 0.6."""
    return np.where(rng.random(means.shape) < (1 - means) / 0.7, rng.uniform(0, 0.6, means.shape), 1.0)


PASS_FAIL = Scores("pass/fail", _pass_or_fail, 0.02, 0.98)
GRADED = Scores("graded", _graded, 0.1, 0.9)
NEARLY_ALWAYS_1 = Scores("nearly always 1", _nearly_always_1, 0.92, 0.995)
KINDS = (PASS_FAIL, GRADED, NEARLY_ALWAYS_1)


def draw_samples(rng: Generator, kind: Scores, means: Numbers, sizes: Any) -> Samples:
    """Draw one sample for each true mean, and sum it up as the lake's SQL does."""
    sizes = np.broadcast_to(sizes, means.shape)
    owner = np.repeat(np.arange(len(means)), sizes)
    scores = kind.draw(rng, means[owner])
    mean, squares = (np.bincount(owner, values) / sizes for values in (scores, scores**2))
    return Samples(mean, np.maximum(squares - mean**2, 0), sizes.astype(float))


def runs_on(days: Any, agent: str, **columns: Any) -> pl.DataFrame:
    """Give a run at noon of each day, counted from `FIRST_DAY`."""
    noon = (FIRST_DAY + np.asarray(days)).astype("datetime64[us]") + np.timedelta64(12, "h")
    runs = pl.DataFrame({"started_at": noon, **columns})
    return runs.with_columns(
        pl.col("started_at").dt.replace_time_zone("UTC"),
        agent=pl.lit(agent),
        run_id=pl.format("{}-{}", pl.lit(agent), pl.int_range(pl.len())),
    )


def as_contexts(fields: dict[str, Any]) -> list[str]:
    return [json.dumps(row) for row in pl.DataFrame(fields).to_dicts()]


def store(lake: Lake, parts: Sequence[pl.DataFrame]) -> None:
    """Store runs, with a verdict for each `score`, a second judge's `other_score`, and random `stars`."""
    rows = pl.concat(parts, how="diagonal_relaxed")
    defaults = {"arm": "production", "judge": "q", "rubric": "accuracy", "sample_percent": 100.0}
    rows = rows.with_columns(
        **{name: pl.lit(value) for name, value in defaults.items() if name not in rows.columns},
        row_id=pl.Series(new_row_ids(len(rows))),
        status=pl.lit("completed"),
        outcome=pl.lit(None, pl.String),
        campaign_id=pl.lit(None, pl.String),
    )
    verdicts = rows
    if "other_score" in rows.columns:
        second = rows.with_columns(score="other_score", judge=pl.col("judge") + "-other")
        verdicts = pl.concat([rows, second])
    verdicts = verdicts.select("run_id", "judge", "rubric", "score", "sample_percent").with_columns(
        outcome=pl.lit("scored"), grading_id=pl.lit(uuid4().hex) + pl.col("judge") + pl.col("run_id")
    )
    runs = rows.select(name for name in RUNS.schema.names if name in rows.columns).to_arrow()

    def add(change: Change) -> None:
        change.append(RUNS, runs)
        record_verdicts(change, verdicts.to_arrow(), runs)
        if "stars" in rows.columns:
            grades = rows.drop_nulls("stars").select(
                "run_id", "stars", reviewer=pl.lit("simulated"), is_random=True
            )
            change.append(HUMAN_GRADES, grades.to_arrow())

    lake.store.write(add)
