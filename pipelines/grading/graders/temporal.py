from datetime import datetime, timedelta

from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.periods import Period, periods_sent, readings, time_of
from pipelines.grading.graders.reading.turns import turns_of
from pipelines.grading.graders.reading.values import brief
from pipelines.run import Run

TOO_WIDE = 2
# An end of 23:59:59, or a clock read a moment later, still covers the period.
_SLACK = timedelta(minutes=2)


def temporal(run: Run, _: Options) -> Finding:
    """Score the share of the period asked about that the tools were asked for. Far too wide is half right."""
    now = time_of(run)
    turns = turns_of(run)
    if (stated := run.expected.get("time_range")) is not None:
        if not (wanted := next(periods_sent(stated, now), None)):
            raise ValueError(f'expected.time_range is not a period such as "last week": {brief(stated)}')
        calls = [call for turn in turns for call in turn.calls]
    else:
        asked = [(found, turn.calls) for turn in turns if (found := readings(turn.request, now))]
        if not asked:
            return NotApplicable("The question names no period.")
        wanted, calls = asked[-1]
    if not calls:
        return NotApplicable("No tool was called about the period.")
    sent = [found for call in calls for found in periods_sent(call.input, now)]
    if not sent:
        if stated is None:
            return NotApplicable("No tool was given a time range; they may take none.")
        return [Criterion.failed("time range", f"The question spans {wanted[0]}, but no tool got a range.")]
    return [max((_judge(period, sent, now) for period in wanted), key=lambda found: found.points or 0)]


def _judge(wanted: Period, sent: list[list[Period]], now: datetime) -> Criterion:
    closest = {max(found, key=lambda period: _overlap(period, wanted) / period.length) for found in sent}
    # A second period, fetched for comparison, is no fault.
    touching = sorted(period for period in closest if _overlap(period, wanted))
    asked_for = ", ".join(map(str, touching or sorted(closest)))
    reasoning = f"The question spans {wanted}; the tools were asked for {asked_for}."
    past = Period(wanted.start, min(wanted.end, now) if wanted.start < now else wanted.end)
    covered, reached = timedelta(), past.start
    for period in touching:
        covered += _overlap(period, Period(reached, past.end))
        reached = max(reached, period.end)
    if past.length - covered > min(_SLACK, past.length / 10):
        share = min(round(covered / past.length, 2), 0.99)
        return Criterion("time range", share, 1, f"{reasoning} That covers {share:.0%} of it.")
    if (
        min(min(period.end, max(now, wanted.end)) - period.start for period in touching)
        > TOO_WIDE * wanted.length
    ):
        return Criterion("time range", 0.5, 1, f"{reasoning} That is more than twice as wide.")
    return Criterion.passed("time range", reasoning)


def _overlap(one: Period, other: Period) -> timedelta:
    return max(timedelta(), min(one.end, other.end) - max(one.start, other.start))


GRADER = CodeGrader(
    name="temporal",
    group="Data",
    measures="The time range sent to the tools is as wide as the question.",
    needs="A period in the question or in expected.time_range, and a tool call.",
    reads_steps=True,
    grade=temporal,
)
