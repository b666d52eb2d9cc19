"""The colour and shape of each rubric."""

from itertools import cycle
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verdictlake.api.slice import Slice

# Okabe and Ito's colours for colour-blind readers, without those that vanish on white or on black.
COLOURS = ("#1f7fc4", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8d8d8d")
# Fewer shapes than colours, so that 35 rubrics each have a pair of their own.
SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down")
NEUTRAL = "#8a90a0"


def rubric_colours(view: "Slice") -> dict[str, str]:
    """Give every rubric of the lake its colour, which no filter and no later rubric changes."""
    by_age = view._snapshot.query("evals/rubrics_by_age")["rubric"].to_pylist()
    return dict(zip(by_age, cycle(COLOURS)))
