import re

from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.expectations import expected_texts
from pipelines.grading.graders.reading.values import leaves, parsed
from pipelines.run import Run

_HANDOFF = re.compile(
    r"(?:transfer|hand_?off|route|delegate)(?:_to)?(?:_(?!agent$)(.+)|_agent)?", re.IGNORECASE
)


def routing(run: Run, _: Options) -> Finding:
    """Give one point for each expected agent that the run reached."""
    if not (wanted := expected_texts(run, "agent")):
        return NotApplicable("The run names no expected agent.")
    route = _handoffs(run) or [run.agent]
    reached = set(map(_bare, route))
    went = f"The run went to: {', '.join(dict.fromkeys(route))}."
    return [Criterion(agent, int(_bare(agent) in reached), 1, went) for agent in wanted]


def _handoffs(run: Run) -> list[str]:
    route = []
    for step in run.steps:
        if step.kind == "agent" and step.name:
            route.append(step.name)
        elif step.kind == "tool" and not step.error and (handoff := _HANDOFF.fullmatch(step.name or "")):
            named = (value for _, value in leaves(parsed(step.input)) if isinstance(value, str))
            route += [handoff[1]] if handoff[1] else named
    return route


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()).removesuffix("agent")


GRADER = CodeGrader(
    name="routing",
    group="Decisions",
    measures="The run reached the expected agent, by an agent step or a handoff tool.",
    needs="expected.agent",
    expects=("agent",),
    reads_steps=True,
    grade=routing,
)
