"""What grading would cost, from the very prompts that it would send."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pipelines.grading.config import Judge
from pipelines.grading.definitions import version_of
from pipelines.grading.llm_judge import LlmJudge
from pipelines.grading.results import Task
from pipelines.grading.work import Work
from pipelines.models import provider
from pipelines.models.estimates import input_tokens
from pipelines.models.terms import BATCH_DISCOUNT
from warehouse.snapshot import Snapshot

_RUNS_MEASURED = 100
_TOKENS_PER_MARK = 80
_TOKENS_PER_ANALYSIS = 60


@dataclass(frozen=True)
class Estimate:
    judge: str
    gradings: int
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """None when the model's price is unknown. What a Python judge spends is not seen."""


def estimate_work(snapshot: Snapshot, work: Work, *, batch: bool = False) -> list[Estimate]:
    estimates = []
    for judge, own in work.by_judge():
        some = own.spread(_RUNS_MEASURED)
        tasks = some.tasks(some.read_runs(snapshot)) if judge.model else []
        usual = (
            snapshot.rows("grading/usual_reply", judge=judge.name, version=version_of(judge))[0]
            if tasks
            else {}
        )
        estimates.append(estimate(judge, tasks, len(own), usual.get("output_tokens"), batch=batch))
    return estimates


def estimate(
    judge: Judge, some: Sequence[Task], count: int, reply_tokens: float | None = None, *, batch: bool = False
) -> Estimate:
    """Scale up from some of the `count` gradings."""
    if not (judge.model and some):
        return Estimate(judge.name, count)
    terms = provider.terms_of(judge.model_settings)
    asker, sizes = LlmJudge(judge, terms), []
    for task in some:
        with suppress(ValueError):  # A run that a grader cannot read fails before any call.
            reply = reply_tokens or _TOKENS_PER_ANALYSIS + _TOKENS_PER_MARK * asker.form(task).marks
            sizes += (
                [] if asker.skip(task) else [(input_tokens(each), reply) for each in asker.requests(task)[0]]
            )
    scale = count / len(some)
    tokens_in, tokens_out = (round(scale * sum(size[side] for size in sizes)) for side in (0, 1))
    cost = terms.rates.of(tokens_in, tokens_out) * (BATCH_DISCOUNT if batch else 1) if terms.rates else None
    return Estimate(judge.name, count, round(len(sizes) * scale), tokens_in, tokens_out, cost if sizes else 0)


def total_cost(estimates: Sequence[Estimate]) -> float | None:
    costs = [each.cost_usd for each in estimates if each.cost_usd is not None]
    return sum(costs) if len(costs) == len(estimates) else None
