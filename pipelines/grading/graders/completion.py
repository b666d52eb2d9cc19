from pipelines.grading.findings import Criterion, Finding, NotApplicable
from pipelines.grading.graders import CodeGrader, Options
from pipelines.grading.graders.reading.values import brief
from pipelines.run import Run, as_text


def completion(run: Run, _: Options) -> Finding:
    if run.error:
        return [Criterion.failed("finished", f"The run ended with an error: {brief(run.error)}")]
    if run.status != "completed":
        return [Criterion.failed("finished", f"The run's status is {run.status}.")]
    if run.input is None and run.output is None:
        return NotApplicable("The log holds neither the request nor the answer.")
    if not as_text(run.output).strip():
        return [Criterion.failed("finished", "The run gave no answer.")]
    return [Criterion.passed("finished", "The run ended with an answer and no error.")]


GRADER = CodeGrader(
    name="completion",
    group="Report only",
    measures="The run ended with an answer and no error.",
    needs="Nothing.",
    grade=completion,
)
