from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.expectations import expected_texts
from pipelines.grading.graders.reading.turns import calls_of
from pipelines.grading.graders.reading.values import brief, names
from pipelines.run import Run


def entity_resolution(run: Run, _: Options) -> Finding:
    """Pass when a tool was asked about the entity, or returned it and the answer names it."""
    if not (entity := expected_texts(run, "entity")):
        return NotApplicable("The run names no expected entity.")
    calls = calls_of(run)
    for name in entity:
        for call in calls:
            if names(call.input, name):
                return [Criterion.passed(entity[0], f"{call.name} was called with {name}.")]
            if names(call.output, name) and names(run.output, name):
                return [Criterion.passed(entity[0], f"{call.name} returned {name}, and the answer names it.")]
    sent = f"The tools were sent {brief([call.input for call in calls])}." if calls else "No tool was called."
    return [Criterion.failed(entity[0], f"Never resolved. {sent}")]


GRADER = CodeGrader(
    name="entity_resolution",
    group="Data",
    measures="The agent resolved the question to the expected entity.",
    needs="expected.entity: its id, or a list of the names it goes by.",
    expects=("entity",),
    reads_steps=True,
    grade=entity_resolution,
)
