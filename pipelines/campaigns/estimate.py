"""What a campaign will cost, before anything is sent."""

from dataclasses import dataclass

from pipelines.campaigns.config import Target
from pipelines.campaigns.conversation import context_of, system_prompt
from pipelines.campaigns.plan import Plan
from pipelines.campaigns.test_sets import Test, TestSet
from pipelines.campaigns.toolbox import Data, Toolbox
from pipelines.grading.given import estimate_runs
from pipelines.models.estimates import estimate_call
from pipelines.models.messages import Request
from pipelines.run import Run, Step

ASSUMED_TOKENS = 300
ASSUMPTION = (
    f"It assumes answers and tool results of {ASSUMED_TOKENS} tokens, and leaves out what an endpoint or a "
    "function spends itself."
)
_SAMPLE = 100
# It asks a question, so that no grader is thought to be skipped.
_ASSUMED_TEXT = "Is it so? " * (ASSUMED_TOKENS // 4)


@dataclass(frozen=True)
class Item:
    name: str
    role: str
    calls: int
    cost_usd: float | None
    """None when the model's price is unknown."""


@dataclass(frozen=True)
class Estimate:
    tests: int
    answers: int
    items: list[Item]
    """The targets and graders that call a model."""
    cost_usd: float | None


def estimate(plan: Plan) -> Estimate:
    tests = [(test, each) for each in plan.sets for test in each.tests]
    sample = tests[:: max(1, len(tests) // _SAMPLE)]
    scale = len(tests) / len(sample) * plan.iterations
    items = []
    for target in plan.targets:
        if target.model:
            costs = [cost for test, test_set in sample for cost in _call_costs(target, test, test_set)]
            items.append(_scaled(target.name, "target", len(costs), _sum(costs), scale))
    if paid := [judge for judge in plan.judges if not judge.is_free]:
        for each in estimate_runs([_assumed_run(*pair) for pair in sample], paid):
            items.append(_scaled(each.judge, "grader", each.calls, each.cost_usd, scale * len(plan.targets)))
    return Estimate(len(tests), plan.answer_count, items, _sum([item.cost_usd for item in items]))


def _scaled(name: str, role: str, calls: int, cost: float | None, scale: float) -> Item:
    return Item(name, role, round(calls * scale), None if cost is None else cost * scale)


def _sum(costs: list[float | None]) -> float | None:
    return None if None in costs else sum(filter(None, costs))


def _call_costs(target: Target, test: Test, test_set: TestSet) -> list[float | None]:
    """Assume one round of tool calls in each turn, where there are tools."""
    tools = Toolbox(test_set.tools, Data(), test, 0).schemas or None
    messages = [{"role": "system", "content": system_prompt(target, context_of(test, test_set))}]
    costs = []
    for request in test.requests:
        messages.append({"role": "user", "content": request})
        for _ in range(2 if tools else 1):
            costs.append(
                estimate_call(target.model_settings, Request(messages, tools=tools), ASSUMED_TOKENS)[1]
            )
            messages.append({"role": "assistant", "content": _ASSUMED_TEXT})
    return costs


def _assumed_run(test: Test, test_set: TestSet) -> Run:
    steps = [Step("other", "user", request) for request in test.requests[1:]]
    if test_set.tools or test.fixtures:
        steps.append(
            Step("tool", "tool", output=_ASSUMED_TEXT, error=test.fail[0].error if test.fail else None)
        )
    return Run(input=test.requests[0], output=_ASSUMED_TEXT, expected=test.expected.stated(), steps=steps)
