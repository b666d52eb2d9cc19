from pipelines.grading.findings import NotApplicable
from pipelines.grading.graders import ModelGrader, Question
from pipelines.grading.graders.reading.expectations import expected_texts
from pipelines.run import Run


def _skip(run: Run) -> NotApplicable | None:
    return None if expected_texts(run, "answer") else NotApplicable("The run has no expected answer.")


GRADER = ModelGrader(
    name="accuracy",
    group="Answer",
    measures="The answer matches the expected one, by correctness, completeness and relevance.",
    needs="expected.answer",
    expects=("answer",),
    instructions=(
        "Compare the output with `expected.answer`, which is right. If that is a list, any one item is "
        "right. Judge meaning: wording, length, order and the format of numbers do not matter. An output "
        "that declines or dodges a question that has an expected answer earns no points."
    ),
    criteria=[
        Question(
            "correctness",
            "Nothing in the output contradicts the expected answer, and its main point is the same.",
            5,
        ),
        Question("completeness", "Every fact in the expected answer is in the output.", 3),
        Question("relevance", "The output answers the question that was asked, without digressing.", 2),
    ],
    skip=_skip,
)
