"""How far judges can be trusted."""

from dataclasses import dataclass

import polars as pl

from verdictlake.api import frame
from verdictlake.wording import counted, mean_and_range, measure
from warehouse.figures.calibration import Calibrator
from warehouse.statistics.agreement import FEWEST_DRAWN

_DISAGREEMENTS = 20
_ESTIMATE = (
    "judge", "rubric", "estimate", "low", "high", "n", "runs", "people_mean", "people_low", "people_high",
    "judge_mean", "judge_low", "judge_high", "agents", "first_day", "last_day",
)  # fmt: skip
# Landis and Koch's bands, in plainer words.
_STRENGTHS = {0.8: "very good", 0.6: "good", 0.4: "moderate", 0.2: "weak"}


@dataclass(frozen=True, repr=False)
class Calibration:
    """Stars are read as scores: one star is 0 and five are 1. A null rubric stands for the whole run."""

    people: pl.DataFrame
    """Each judge's agreement with people: the share of runs within one star, and kappa."""
    judges: pl.DataFrame
    """The same between two judges, on runs that both scored for one rubric."""
    estimates: pl.DataFrame
    """The mean that people would give, from random grades and the judge's scores of the other runs."""
    disagreements: pl.DataFrame
    has_whole_run_stars: bool

    @property
    def caveat(self) -> str | None:
        """Warn that a judge of one thing is being held to people's view of everything."""
        if not self.has_whole_run_stars:
            return None
        return (
            "Some or all of these stars are for a run as a whole. They show how well a judge stands in for "
            "overall quality: one that checks a single thing can be right about it and still agree poorly. "
            "To test that, give stars for its rubric."
        )

    @property
    def advice(self) -> str | None:
        """Say what is missing for the figures that are."""
        if self.people.is_empty():
            return (
                "No run here has both a judge's score and a person's stars. Grade some on the Review page, "
                "or add them with `verdictlake import-grades`."
            )
        if self.estimates.is_empty():
            return (
                f"The score that people would give needs {FEWEST_DRAWN} or more grades of randomly drawn "
                "runs. The Review page draws them, and `import-grades --random` takes your own draw."
            )
        return None

    def sentences(self) -> list[str]:
        lines = [
            f"{measure(row['judge'], row['rubric'])}: within one star of people on {row['agreement']:.0%} of "
            f"{counted(row['n'], 'run')}. Beyond chance, agreement is {row['strength']}."
            for row in self.people.to_dicts()
        ]
        lines += [
            f"{measure(row['judge'], row['rubric'])}: people would give "
            f"{mean_and_range(row['estimate'], row['low'], row['high'])}, "
            f"where the judge gives {row['judge_mean']:.2f}."
            for row in self.estimates.to_dicts()
        ]
        return [*lines, *filter(None, [self.caveat, self.advice])]

    def __repr__(self) -> str:
        return "\n".join(self.sentences())


def calibrate(calibrator: Calibrator) -> Calibration:
    matched = calibrator.matched
    people = with_strength(frame(calibrator.agreement(matched, ["judge", "rubric"])))
    judges = calibrator.agreement(calibrator.query("between_judges"), ["judge", "other_judge", "rubric"])
    return Calibration(
        people=people.rename(lambda name: name.replace("other_", "people_")),
        judges=with_strength(frame(judges)),
        estimates=frame(calibrator.estimates()).select(_ESTIMATE),
        disagreements=frame(calibrator.query("disagreements", matched=matched, limit=_DISAGREEMENTS)),
        has_whole_run_stars=frame(matched)["is_whole_run"].any(),
    )


def with_strength(agreements: pl.DataFrame) -> pl.DataFrame:
    words = [_strength(*row) for row in agreements.select("kappa", "kappa_low", "kappa_high").rows()]
    return agreements.with_columns(strength=pl.Series(words, dtype=pl.String))


def _strength(kappa: float | None, low: float, high: float) -> str:
    if kappa is None or (low <= 0.2 and high >= 0.6):
        return "not known yet"
    return next((word for least, word in _STRENGTHS.items() if kappa > least), "poor")
