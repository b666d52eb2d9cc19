"""A run as a conversation, and the judges' reviews of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from pipelines.run import Run, Step
from verdictlake.display import html
from verdictlake.display.passages import passage, preview

if TYPE_CHECKING:
    from verdictlake.api.eval import Eval, Review, Row, StoredRun

STEPS_AT_ONCE = 500
_STEP_CHARACTERS = 1_500_000
_FEW_STEPS = 4
_FEW_REVIEWS = 2

Link = Callable[..., str]
"""Gives a page's address, as `Visit.link` does. A notebook has none."""


def conversation(run: Run, reviews: Sequence["Review"] = (), first_step: int = 0) -> Markup:
    """Show the input, the steps from `first_step` on with any that a judge quotes, and the output."""
    quotes = _quotes(verdict for review in reviews for verdict in review.verdicts)
    steps = [
        (number, step)
        for number, step in enumerate(run.steps, 1)
        if first_step < number <= first_step + STEPS_AT_ONCE or f"step {number}" in quotes
    ]
    if answer_step := _answer_step(run, dict(steps)):
        quotes["output"] += quotes.pop(f"step {answer_step}", [])
    return html.render(
        "conversation",
        run=run,
        steps=steps,
        answer_step=answer_step,
        quotes=quotes,
        limit=min(_STEP_CHARACTERS // (2 * len(steps) or 1), 20_000),
        is_short=len(steps) <= _FEW_STEPS,
        longest_ms=max((step.duration_ms or 0 for step in run.steps), default=0),
        passage=passage,
        preview=preview,
        turns=_turns,
    )


def reviews(
    found: Sequence["Review"],
    tz: str = "UTC",
    link: Link | None = None,
    *,
    is_folded: bool = False,
    in_campaign: bool = False,
) -> Markup:
    """Show each judge's review. Several that found no fault share one line, to keep the run in sight.

    A campaign's graders have no page, and nobody picked the runs that they grade.
    """
    clean = [review for review in found if _is_clean(review)]
    clean = clean if len(clean) > _FEW_REVIEWS else []
    return html.render(
        "reviews",
        is_folded=is_folded,
        in_campaign=in_campaign,
        reviews=[review for review in found if review not in clean],
        clean=clean,
        tz=tz,
        href=link,
        passage=passage,
        losses=_losses,
    )


def facts(run: "StoredRun", tz: str = "UTC", link: Link | None = None) -> Markup:
    return html.render("facts", run=run, tz=tz, href=link, preview=preview)


def human_grades(grades: Sequence["Row"], tz: str = "UTC") -> Markup:
    return html.render("human_grades", grades=grades, tz=tz)


def headline(found: "Eval") -> Markup:
    lowest = found.headline
    score = html.score(lowest["score"], lowest["rubric"]) if lowest else html.badge("no score")
    return html.join(score, html.status(found.run.status))


def whole_run(run: "StoredRun") -> Markup:
    return _whole(html.join(run.run_id, html.status(run.status)), facts(run), conversation(run))


def whole_eval(found: "Eval") -> Markup:
    return _whole(
        html.join(found.run.run_id, headline(found)),
        facts(found.run),
        reviews(found.reviews, in_campaign=bool(found.run.campaign_id)),
        human_grades(found.human_grades),
        conversation(found.run, found.reviews),
    )


def _whole(title: Markup, *parts: Markup) -> Markup:
    return Markup('<div class="vl-stack"><h2>{}</h2>{}</div>').format(title, html.join(*parts))


def _answer_step(run: Run, shown: dict[int, Step]) -> int | None:
    """Find the step in which a transcript gives its output, so that this is shown once."""
    last = max((number for number, step in enumerate(run.steps, 1) if step.kind == "llm"), default=0)
    step = shown.get(last)
    return last if step and not step.error and step.output is not None and step.output == run.output else None


def _is_clean(review: "Review") -> bool:
    is_settled = all(grading["status"] == "completed" for grading in review.other_gradings[:1])
    passed = [each["score"] == 1 or each["outcome"] == "not_applicable" for each in review.verdicts]
    return is_settled and bool(passed) and all(passed)


def _quotes(verdicts: Iterable["Row"]) -> defaultdict[str, list[str]]:
    by_place = defaultdict(list)
    for verdict in verdicts:
        for criterion in verdict["criteria"]:
            for evidence in criterion["evidence"] or ():
                if evidence["is_found"]:
                    by_place[evidence["place"]].append(evidence["quote"])
    return by_place


def _losses(verdict: "Row") -> list[tuple[float, "Row"]]:
    """Give the signed points by which each criterion moved the score from its maximum."""
    scored = (each for each in verdict["criteria"] if each["points"] is not None)
    return [
        (each["points"] - each["max_points"], each) for each in scored if each["points"] < each["max_points"]
    ]


def _turns(value: Any) -> list[tuple[str | None, Any]]:
    """Split a list of plain chat messages into speakers and what they said. Anything else is one turn."""
    is_chat = isinstance(value, list) and all(
        isinstance(each, dict) and each.keys() == {"role", "content"} for each in value
    )
    return [(str(each["role"]), each["content"]) for each in value] if is_chat and value else [(None, value)]
