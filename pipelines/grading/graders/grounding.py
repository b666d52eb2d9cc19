from pipelines.grading.findings import NotApplicable
from pipelines.grading.graders import ModelGrader, Question
from pipelines.grading.graders.reading.expectations import expected_texts
from pipelines.run import Run


def _skip(run: Run) -> NotApplicable | None:
    has_reference = expected_texts(run, "reference") or expected_texts(run, "answer")
    return None if has_reference else NotApplicable("The run has no reference or expected answer.")


GRADER = ModelGrader(
    name="grounding",
    group="Answer",
    measures="The answer adds nothing that the reference lacks.",
    needs="expected.reference, or else expected.answer",
    expects=("reference", "answer"),
    instructions=(
        "The reference is `expected.reference` or, without that, `expected.answer`. Check each factual "
        "claim in the output against it. A claim that the reference lacks is ungrounded, even if you "
        "believe it is true. Leaving something out is no fault here, and neither is courtesy or repeating "
        "the question."
    ),
    criteria=[
        Question("supported", "Every factual claim is stated in the reference or follows from it.", 6),
        Question(
            "no_invented_specifics",
            "No name, figure, date, link or feature appears that the reference lacks.",
            4,
        ),
    ],
    skip=_skip,
)
