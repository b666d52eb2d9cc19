"""The drop that a sample rate can detect in a week."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC

import polars as pl

from verdictlake.api import frame
from warehouse.figures.scan import Scan
from warehouse.figures.window import Window
from warehouse.snapshot import Snapshot
from warehouse.statistics.intervals import Samples, with_columns
from warehouse.statistics.moves import detectable_drops

_DAYS = 28


@dataclass(frozen=True)
class Sensitivity:
    drop: float | None
    """For the agent and rubric where a drop is hardest to see. None if no drop would show there."""
    verdicts_per_week: float
    """The runs that each judge would grade."""
    sentence: str


def sensitivity(
    snapshot: Snapshot,
    agents: Sequence[str],
    judges: Sequence[str],
    sample_percent: float,
    runs_per_week: float | None,
) -> Sensitivity:
    unknown = Sensitivity(None, 0, "There are no runs yet to tell what drop this rate can detect.")
    (span,) = snapshot.rows("figures/usual_span", agents=list(agents), days=_DAYS)
    if span["last_started_at"] is None:
        return unknown
    scan = Scan(snapshot, Window(_DAYS, span["last_started_at"].astimezone(UTC).date()), None, None, None)
    usual = scan.query(
        "figures/usual_scores", means=scan.means("agent", "rubric", "judge"), agents=list(agents),
        judges=list(judges), sample_percent=sample_percent, runs_per_week=runs_per_week, days=span["days"],
    )  # fmt: skip
    if not len(usual):
        return unknown
    drops = frame(with_columns(usual, drop=detectable_drops(Samples.of(usual), usual["movers"][0].as_py())))
    by_agent = drops.sort("drop", "agent", nulls_last=True).unique("agent", keep="last", maintain_order=True)
    volume = float(by_agent["sampled"].sum())
    return Sensitivity(by_agent["drop"][-1], volume, _sentence(by_agent, volume))


def _sentence(by_agent: pl.DataFrame, volume: float) -> str:
    opening = f"This rate grades about {volume:,.0f} runs a week."
    seen = by_agent.drop_nulls("drop").select("drop", "agent").rows()
    if not seen:
        return f"{opening} That is too few to tell a drop from noise within a week."
    sizes = [f"{drop:.2f} for {agent}" for drop, agent in dict.fromkeys([seen[0], seen[-1]])]
    size = f"{seen[0][0]:.2f}" if len(by_agent) == 1 else ", and of ".join(sizes)
    text = f"{opening} Within a week, four times in five, that shows a drop of {size}."
    if len(seen) < len(by_agent):
        unseen = by_agent["agent"][len(seen) :]
        text += (
            f" Too few are graded for {', '.join(unseen) if len(unseen) <= 3 else f'{len(unseen)} agents'}."
        )
    if by_agent["is_assumed"].any():
        text += " Where there are no scores yet, this assumes that 80% of runs pass."
    return text
