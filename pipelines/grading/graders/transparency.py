from pipelines.grading.graders import ModelGrader, Question
from pipelines.grading.graders.reading.turns import skip_without_answer

GRADER = ModelGrader(
    name="transparency",
    group="Report only",
    measures="The answer says where its facts came from.",
    needs="An answer.",
    instructions=(
        "Judge whether a reader can tell where the facts in the output came from. Check any source that it "
        "names against the steps. If the output states no facts, as in a refusal or a question, no "
        "criterion applies."
    ),
    criteria=[
        Question(
            "names_sources",
            "It names the document, system or period behind its facts, and really used it.",
            6,
        ),
        Question(
            "marks_uncertainty", "It sets assumptions, estimates and gaps apart from what it looked up.", 4
        ),
    ],
    skip=skip_without_answer,
)
