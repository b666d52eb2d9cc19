"""Why a score moved."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from verdictlake.api import frame
from verdictlake.wording import counted
from warehouse.errors import VerdictlakeError
from warehouse.figures.move import Move, find_move
from warehouse.figures.scan import Scan

_SIDES = ("previous_mean", "mean", "delta", "previous_n", "n", "previous_low", "previous_high", "low", "high")


@dataclass(frozen=True, repr=False)
class Explanation:
    """A move: the days since it began against those before, over the window and the one before it."""

    agent: str
    rubric: str
    is_significant: bool
    began: date | None
    earliest: date | None
    latest: date | None
    """The move likely began between `earliest` and `latest`. One within noise has no day."""
    previous_mean: float
    mean: float
    delta: float
    previous_n: int
    n: int
    previous_low: float
    previous_high: float
    low: float
    high: float
    summary: str
    notes: list[str]
    """What else changed: judges, rules, and versions or models that are no proven cause."""
    causes: pl.DataFrame
    """Where the move sits, the likeliest first. `explained` is a group's part of `delta`."""
    criteria: pl.DataFrame
    """Each one's part of `delta`. Empty if there is only one, which would repeat the move."""
    examples: pl.DataFrame

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.causes["description"], *self.notes])


def explain(scan: Scan) -> Explanation:
    agent, rubric = scan.filters["agent"], scan.filters["rubric"]
    if agent is None or rubric is None:
        raise VerdictlakeError("Name the agent and the rubric whose move is to be explained.")
    if (move := find_move(scan)) is None:
        raise VerdictlakeError(
            f'"{agent}" has scores for "{rubric}" on fewer than two days from {scan.window.with_preceding}, '
            "so there is no move to explain. Widen the window."
        )
    causes, criteria = frame(move.causes), frame(move.criteria())
    described = pl.Series("description", [_describe(cause) for cause in causes.to_dicts()], pl.String)
    onset = move.onset
    notes = scan.changes["description"].to_pylist()
    if onset.is_real:
        notes += [
            f'The {row["field"]} "{row["value"]}" first appeared on {row["first_day"]}, '
            f"about when the move began."
            for row in move.releases().to_pylist()
        ]
    return Explanation(
        agent=agent,
        rubric=rubric,
        is_significant=onset.is_real,
        began=onset.began if onset.is_real else None,
        earliest=onset.earliest if onset.is_real else None,
        latest=onset.latest if onset.is_real else None,
        **{name: move.sides[name] for name in _SIDES},
        summary=_summary(move),
        notes=notes,
        causes=causes.with_columns(described),
        criteria=criteria if len(criteria) > 1 else criteria.clear(),
        examples=frame(move.examples()),
    )


def _summary(move: Move) -> str:
    sides, onset = move.sides, move.onset
    subject = f"{sides['agent']}, {sides['rubric']}"
    step = f"from {sides['previous_mean']:.2f} to {sides['mean']:.2f}"
    volume = f"{counted(sides['previous_n'], 'score')} before, {sides['n']:,} since"
    if not onset.is_real:
        return (
            f"{subject}: no change beyond noise. The mean was {sides['previous_mean']:.2f} before "
            f"{onset.began} and {sides['mean']:.2f} since ({volume}), which chance alone can do."
        )
    when = f"on {onset.began}"
    if onset.earliest != onset.latest:
        when = f"around {onset.began}, and likely between {onset.earliest} and {onset.latest}"
    text = f"{subject} {'rose' if sides['delta'] > 0 else 'fell'} {step} ({volume}). It began {when}."
    return (
        text
        if len(move.causes)
        else f"{text} No version, model, tool or context value stands out as its cause."
    )


def _describe(cause: dict[str, Any]) -> str:
    runs = "Runs that call" if cause["field"] == "tool" else f"Runs with {cause['field']}"
    runs += f' "{cause["value"]}"'
    shares = f"from {cause['previous_share']:.0%} to {cause['share']:.0%} of the runs"
    kind = cause["kind"]
    if kind.startswith("got"):
        rest = f"{cause['previous_rest_mean']:.2f} to {cause['rest_mean']:.2f}"
        scores = (
            f"from {cause['previous_mean']:.2f} to {cause['mean']:.2f}, while the others went from {rest}"
        )
        return f"{runs} {kind}: their mean went {scores}. They went {shares}."
    own, others = (_latest(cause, name) for name in ("mean", "rest_mean"))
    scores = f"They score {own:.2f}, against {others:.2f} for the others."
    if kind == "new":
        return (
            f"{runs} are new since {cause['first_day']}, and now {cause['share']:.0%} of the runs. {scores}"
        )
    return f"{runs} became {kind}, going {shares}. {scores}"


def _latest(cause: dict[str, Any], name: str) -> float:
    """Give a mean since the move, or before it where hardly any of those runs are left."""
    share = cause["share"] if name == "mean" else 1 - cause["share"]
    mean: float = cause[name] if share >= 0.05 else cause[f"previous_{name}"]
    return cause[name] if mean is None else mean
