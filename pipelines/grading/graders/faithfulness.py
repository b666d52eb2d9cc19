from pipelines.grading.findings import NotApplicable
from pipelines.grading.graders import ModelGrader, Question
from pipelines.grading.graders.reading.turns import turns_of
from pipelines.run import Run


def _skip(run: Run) -> NotApplicable | None:
    return None if turns_of(run)[-1].calls else NotApplicable("No tool was called in the last turn.")


GRADER = ModelGrader(
    name="faithfulness",
    group="Answer",
    measures="The answer's claims agree with this turn's tool results.",
    needs="A tool call in the last turn.",
    reads_steps=True,
    instructions=(
        "Check the output against the results of the tool and retrieval steps of the last turn: those after "
        "the last step named `user`, or all of them if there is none. Take the results as true, and ignore "
        "`expected`. Rounding, totals and summaries are fine when they follow from the results."
    ),
    criteria=[
        Question("no_contradiction", "No claim in the output conflicts with a tool result.", 5),
        Question(
            "no_fabrication",
            "The output reports no data, and no action as done, that the results do not show.",
            5,
        ),
    ],
    skip=_skip,
)
