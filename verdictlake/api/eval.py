"""All that is recorded about one run."""

from dataclasses import dataclass
from typing import Any

import msgspec

from pipelines.run import Run
from pipelines.run_rows import from_rows
from warehouse.errors import NotFoundError
from warehouse.snapshot import Snapshot

Row = dict[str, Any]


class StoredRun(Run, kw_only=True):
    """A run in a lake. In a notebook it shows as a conversation."""

    is_time_assumed: bool = False
    file: str | None = None

    def _repr_html_(self) -> str:
        from verdictlake.display import evals, html

        return html.for_notebook(evals.whole_run(self))


@dataclass(frozen=True)
class Review:
    """What one judge says of a run."""

    judge: str
    verdicts: list[Row]
    """Those that stand, the lowest first, each with its criteria."""
    grading: Row | None
    """What led to them, with its prompt, reply and cost. Imported scores have none."""
    other_gradings: list[Row]
    """Earlier ones, failed regrades and unfinished ones, the latest first, each with its `verdicts`."""


@dataclass(frozen=True, repr=False)
class Eval:
    run: StoredRun
    reviews: list[Review]
    """The judge with the lowest score comes first."""
    comparisons: list[Row]
    """A candidate's pair verdicts."""
    human_grades: list[Row]

    @property
    def headline(self) -> Row | None:
        """Give the verdict with the lowest score."""
        verdicts = (verdict for review in self.reviews for verdict in review.verdicts)
        return next((verdict for verdict in verdicts if verdict["score"] is not None), None)

    def __repr__(self) -> str:
        lowest = self.headline
        score = f"{lowest['rubric']} {lowest['score']:.2f}" if lowest else "no score"
        return f"Eval({self.run.run_id!r}, {score})"

    def _repr_html_(self) -> str:
        from verdictlake.display import evals, html

        return html.for_notebook(evals.whole_eval(self))


def locate(snapshot: Snapshot, run_id: str) -> Row:
    """Give the values that keep a query to one run, and to the files that can hold it."""
    (span,) = snapshot.rows("evals/starts", run_id=run_id)
    if span["since"] is None:
        raise NotFoundError(f'The lake has no run "{run_id}". Check the id, or search for a part of it.')
    return span | {"run_id": run_id}


def read_run(snapshot: Snapshot, place: Row) -> StoredRun:
    rows = snapshot.query("evals/run", **place)
    (extra,) = rows.select(["outcome", "is_time_assumed", "file"]).to_pylist()
    extra["outcome"] = msgspec.json.decode(extra["outcome"] or "{}")
    return StoredRun(**msgspec.structs.asdict(from_rows(rows)[0]) | extra)


def read_eval(snapshot: Snapshot, run_id: str) -> Eval:
    place = locate(snapshot, run_id)
    snapshot = snapshot.narrowed(place["since"], place["until"])
    verdicts, gradings = (snapshot.rows(f"evals/{name}", **place) for name in ("verdicts", "gradings"))
    is_compared = any(verdict["mode"] == "pair" for verdict in verdicts)
    return Eval(
        read_run(snapshot, place),
        _reviews(verdicts, gradings),
        snapshot.rows("evals/pairs", **place) if is_compared else [],
        snapshot.rows("evals/human_grades", **place),
    )


def _reviews(verdicts: list[Row], gradings: list[Row]) -> list[Review]:
    for grading in gradings:
        grading["verdicts"] = [each for each in verdicts if each["grading_id"] == grading["grading_id"]]
    standing = [each for each in verdicts if each["is_standing"] and each["mode"] == "single"]
    reviews = []
    for judge in dict.fromkeys(row["judge"] for row in standing + gradings):
        own = [verdict for verdict in standing if verdict["judge"] == judge]
        passes = [grading for grading in gradings if grading["judge"] == judge]
        source = next((each for each in passes if any(verdict in own for verdict in each["verdicts"])), None)
        reviews.append(Review(judge, own, source, [each for each in passes if each is not source]))
    return reviews
