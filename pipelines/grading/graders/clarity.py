from pipelines.grading.graders import ModelGrader, Question
from pipelines.grading.graders.reading.turns import skip_without_answer

GRADER = ModelGrader(
    name="clarity",
    group="Report only",
    measures="The answer is easy to read and to act on.",
    needs="An answer.",
    instructions=(
        "Judge how the output reads for the person who asked, not whether it is right. Length earns nothing."
    ),
    criteria=[
        Question("direct", "The answer comes first, with no padding.", 4),
        Question(
            "understandable", "The words are plain and unambiguous, with units and no unexplained jargon.", 4
        ),
        Question("well_arranged", "The layout suits the content.", 2),
    ],
    skip=skip_without_answer,
)
