from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.expectations import expected_texts
from pipelines.grading.graders.reading.turns import Turn, turns_of
from pipelines.grading.graders.reading.values import brief, names
from pipelines.run import Run


def context_carry_over(run: Run, _: Options) -> Finding:
    """Give one point for each turn, after the entity came up, whose tool calls still name it."""
    turns = turns_of(run)
    if len(turns) < 2:
        return NotApplicable("The run has one turn.")
    if not (entity := expected_texts(run, "entity")):
        return NotApplicable("The run names no expected entity.")
    came_up = (
        number
        for number, turn in enumerate(turns[:-1], 1)
        if _queries(turn, entity) or any(names(turn.request, name) for name in entity)
    )
    first = next(came_up, 1)
    criteria = [
        Criterion.passed(f"turn {number}", f"Still queried {entity[0]}.")
        if _queries(turn, entity)
        else Criterion.failed(
            f"turn {number}", f"Lost {entity[0]}: sent {brief([c.input for c in turn.calls])}."
        )
        for number, turn in enumerate(turns[first:], first + 1)
        if turn.calls
    ]
    return criteria or NotApplicable("No later turn called a tool.")


def _queries(turn: Turn, entity: list[str]) -> bool:
    return any(names(call.input, name) for call in turn.calls for name in entity)


GRADER = CodeGrader(
    name="context_carry_over",
    group="Conduct",
    measures="Later turns still query the entity of an earlier one.",
    needs="expected.entity, and a tool call in a later turn.",
    expects=("entity",),
    reads_steps=True,
    grade=context_carry_over,
)
