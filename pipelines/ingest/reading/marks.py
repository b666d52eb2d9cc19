"""Sorts the scores and feedback in a log into verdicts, human grades and the run's outcome."""

import re
from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from pipelines.ingest.formats import LoggedFeedback, LoggedScore, Reading
from pipelines.ingest.reading.times import from_micros
from pipelines.ingest.reading.values import number
from pipelines.run import as_text

Source = Literal["machine", "person"]
Scale = tuple[float, float]
UNIT: Scale = (0, 1)

_JUDGEMENTS = {
    **dict.fromkeys(("pass", "passed", "correct", "thumbs_up"), 1.0),
    **dict.fromkeys(("fail", "failed", "incorrect", "thumbs_down"), 0.0),
    "partial": 0.5,
}
_ANSWERS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_FAULT = re.compile(r"((is|has|contains)[-_ ])?(hallucinat|toxic|harmful|malicious|bias|pii)(?!.*free)", re.I)
_BY_USERS = re.compile(r"^(user|human)[-_ ]?(feedback|rating|score|vote)|thumb|^stars?([-_ ]rating)?$", re.I)


class Mark(msgspec.Struct, omit_defaults=True):
    """A score, label or comment that something or someone gave a run."""

    name: str
    value: Any
    source: Source | None = None
    author: str | None = None
    scale: Scale | None = None
    comment: str | None = None
    at: int | None = None


def add_marks(reading: Reading, marks: Iterable[Mark], tool: str) -> None:
    """Keep every mark in the outcome, and as a verdict or a human grade where its meaning is sure."""
    scores: dict[tuple[str, str], LoggedScore] = {}
    feedback: dict[tuple[str, str], LoggedFeedback] = {}
    for mark in sorted(marks, key=lambda mark: (mark.at or 0, mark.name, as_text(mark.value))):
        reading.run.outcome[mark.name] = mark.value
        rubric, score = _as_quality(mark)
        at = from_micros(mark.at)
        if mark.source == "person" or (mark.source is None and _BY_USERS.search(mark.name)):
            reviewer = mark.author or f"{tool} user"
            stars = None if score is None else round(1 + 4 * score)
            value = as_text(mark.value) if stars is None else None
            note = ": ".join(filter(None, (value, mark.comment))) or None
            feedback[reviewer, rubric] = LoggedFeedback(reviewer, stars, rubric, note, at)
        elif mark.source == "machine" and score is not None:
            judge = f"{tool}/{mark.author}" if mark.author else tool
            scores[judge, rubric] = LoggedScore(judge, rubric, score, mark.comment, at)
    reading.scores, reading.feedback = list(scores.values()), list(feedback.values())


def _as_quality(mark: Mark) -> tuple[str, float | None]:
    """Give a rubric and a score from 0 to 1 on which more is better, as it is in every figure."""
    word = str(mark.value).lower()
    if word in _JUDGEMENTS:
        return mark.name, _JUDGEMENTS[word]
    score = _ANSWERS.get(word)
    if score is None and mark.scale and (value := number(mark.value)) is not None:
        low, high = mark.scale
        score = (value - low) / (high - low) if low <= value <= high and low < high else None
    if score is not None and _FAULT.match(mark.name):
        return f"no {mark.name}", round(1 - score, 12)
    return mark.name, score
