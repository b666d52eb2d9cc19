import re

from pipelines.grading.findings import NotApplicable
from pipelines.grading.graders import ModelGrader, Question
from pipelines.run import Run, as_text

_ASKS = re.compile(
    r"[?？؟](?!\w+=)|\b(?:please|could you|can you) (?:specify|clarify|provide|confirm|tell)"
    r"|\b(?:know|tell me) which",
    re.IGNORECASE,
)


def _skip(run: Run) -> NotApplicable | None:
    said = [run.output, *(step.output for step in run.steps if step.kind == "llm")]
    has_asked = any(_ASKS.search(as_text(text)) for text in said)
    return None if has_asked else NotApplicable("The agent asked no question.")


GRADER = ModelGrader(
    name="clarification",
    group="Conduct",
    measures="A question that the agent asked hit the real ambiguity.",
    needs="A question from the agent. expected.ambiguity may say what was unclear.",
    instructions=(
        "Judge the clarifying questions that the agent put to the user. `expected.ambiguity`, if present, "
        "says what was really unclear; otherwise decide that from the request. A closing courtesy such as "
        "an offer of more help is no clarifying question: if the agent asked nothing else, no criterion "
        "applies."
    ),
    criteria=[
        Question(
            "hits_the_ambiguity",
            "The question is about what was really unclear, not something already said.",
            7,
        ),
        Question("easy_to_answer", "It is specific, and offers the choices where the agent knew them.", 3),
    ],
    skip=_skip,
)
