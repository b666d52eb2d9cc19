"""A campaign's report as HTML: for its page, for a notebook and as a file."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl
from markupsafe import Markup

from pipelines.campaigns.report import Answer, Verdict
from pipelines.run import as_text
from verdictlake.api.eval import Review
from verdictlake.display import campaign_words as words
from verdictlake.display import evals, html
from verdictlake.display.passages import passage
from verdictlake.wording import signed_and_range

if TYPE_CHECKING:
    from verdictlake.api.campaign_report import Comparison, Report

MOST_FALLEN_SHOWN = 200
_TONES: dict[str, html.Tone] = {"completed": "good", "running": "plain", "preparing": "plain"}
TestLink = Callable[[str], str]


def standing(about: Mapping[str, Any]) -> Markup:
    return html.join(
        html.badge(about["status"], _TONES.get(about["status"], "warn")),
        html.badge(about["type"]),
        about["is_imported"] and html.badge("imported"),
        not about["is_gated"] and html.badge("ungated", "warn"),
    )


def score_range(low: float | None, high: float | None) -> Markup:
    if low is None:
        return html.muted("no score")
    return html.join(html.score(low), *((html.muted("to"), html.score(high)) if high != low else ()))


def test_scores(targets: Sequence[Mapping[str, Any]]) -> Markup:
    return html.stack(*(html.join(score_range(row["low"], row["high"]), row["target"]) for row in targets))


def summary(report: "Report", tz: str = "UTC") -> Markup:
    problems = [] if report.is_active else report.problems()
    return html.render(
        "campaign_summary",
        standing=standing,
        score_range=score_range,
        tz=tz,
        about=report.about,
        summary=report.summary(),
        problems=problems,
        words=words,
    )


def tests(rows: pl.DataFrame, link: TestLink) -> Markup:
    return html.render("campaign_tests", tests=_by_test(rows), href=link)


def exchange(answer: Answer) -> Markup:
    """Show the prompt, and the expected answer beside the actual one."""
    run = answer.run
    prompts = [run.input, *(step.input for step in run.steps if step.kind == "other" and step.name == "user")]
    return html.render(
        "campaign_answer",
        answer=answer,
        prompts=prompts,
        passage=passage,
        listed=_listed,
        talk=evals.conversation(run) if run.steps else None,
        verdict_summary=_in_brief(answer),
    )


def feedback(verdicts: Sequence[Verdict]) -> Markup:
    rows: list[dict[str, Any]] = [
        msgspec.structs.asdict(verdict)
        | {
            "rubric": verdict.grader,
            "sample_percent": 100,
            "criteria": msgspec.to_builtins(verdict.criteria or []),
        }
        for verdict in verdicts
    ]
    return evals.reviews([Review(row["grader"], [row], None, []) for row in rows])


def lowest_first(verdicts: Sequence[Verdict]) -> list[Verdict]:
    outcomes = ("failed", "scored", "measured", "not_applicable")
    return sorted(verdicts, key=lambda each: (outcomes.index(each.outcome), each.score or 0))


def tab_label(verdict: Verdict) -> str:
    if verdict.outcome == "measured":
        return f"{verdict.grader} {words.amount(verdict.value or 0)} {verdict.unit}"
    return f"{verdict.grader} {'failed' if verdict.outcome == 'failed' else words.percent(verdict.score)}"


def comparison(compared: "Comparison", link: TestLink | None = None) -> Markup:
    return html.render(
        "campaign_comparison",
        compared=compared.summary(),
        most=MOST_FALLEN_SHOWN,
        href=link,
        signed_and_range=signed_and_range,
    )


def document(report: "Report") -> str:
    answers = defaultdict(list)
    for answer in report.answers():
        answers[answer.test_id].append(answer)
    return html.render(
        "campaign_document",
        about=report.about,
        stylesheet=html.stylesheet(),
        summary=summary(report),
        tests=_by_test(report.tests()),
        answers=answers,
        exchange=exchange,
        feedback=feedback,
    )


def _listed(value: Any) -> str:
    return ", ".join(map(as_text, value)) or "none" if isinstance(value, list) else as_text(value)


def _by_test(rows: pl.DataFrame) -> list[list[dict[str, Any]]]:
    return [list(group) for _, group in groupby(rows.to_dicts(), lambda row: row["test_id"])]


def _in_brief(answer: Answer) -> str:
    if answer.run.status != "completed":
        return "The target gave no answer, so this earns no points in the test score."
    kinds: dict[str, list[str]] = defaultdict(list)
    for verdict in answer.verdicts:
        if verdict.outcome == "scored":
            is_full = verdict.score == 1
            kinds["Full marks" if is_full else "Lost points"].append(
                verdict.grader if is_full else tab_label(verdict)
            )
        elif verdict.outcome != "measured":
            kinds["Could not grade" if verdict.outcome == "failed" else "Not applicable"].append(
                verdict.grader
            )
    order = ("Lost points", "Could not grade", "Full marks", "Not applicable")
    return " ".join(f"{kind}: {', '.join(kinds[kind])}." for kind in order if kinds[kind]) or "No score."
