"""A run as an LLM judge reads it: plain text, with credentials masked, shortened if it is too long."""

import re
from typing import Any

import msgspec

from pipelines.ingest.reading.metadata import OUTCOME_KEYS
from pipelines.models.masking import mask
from pipelines.run import Run, Step, as_text

_SHARE_OF_ENDS = 0.7
_SHORTEST_STEP = 200
_LONGEST_SECRET = 4_000
_TELLING_KEY = re.compile(r"(^|[_.])(arm|variant|model|version|candidate)($|[_.])", re.IGNORECASE)


def transcript(run: Run, most_chars: int) -> tuple[str, bool]:
    """Give the text, and whether it was shortened. The request and the answer are the last to be cut."""
    facts = [("status", run.status), ("duration_ms", run.duration_ms and round(run.duration_ms))]
    facts += [("input_tokens", run.input_tokens), ("output_tokens", run.output_tokens)]
    ends = [_labelled("input", run.input), _labelled("output", run.output) or "output: (none)"]
    noted = {"context": _without_scores(run.context), "expected": run.expected, "error": run.error}
    notes = [_labelled(name, value or None) for name, value in noted.items()]
    steps = [_step(position, step, run) for position, step in enumerate(run.steps, 1)]
    middle_size = sum(map(len, notes + steps))
    is_shortened = sum(map(len, ends)) + middle_size > most_chars
    if is_shortened:
        ends = _fit(ends, max(int(most_chars * _SHARE_OF_ENDS), most_chars - middle_size))
        room = most_chars - sum(map(len, ends))
        kept = max(room // _SHORTEST_STEP // 2, 1)
        if len(steps) > 2 * kept and middle_size > room:
            steps = [*steps[:kept], f"[… {len(steps) - 2 * kept:,} steps left out …]", *steps[-kept:]]
        middle = _fit(notes + steps, room)
        notes, steps = middle[: len(notes)], middle[len(notes) :]
    heading = ", ".join(f"{name}: {value}" for name, value in facts if value is not None)
    return mask(
        "\n".join(filter(None, [heading, ends[0], *notes[:2], *steps, notes[2], ends[1]]))
    ), is_shortened


def blinded(run: Run, other: Run) -> Run:
    """Take out of a run whatever would tell a judge which arm it is."""
    models = {run.model, other.model} | {step.model for step in (*run.steps, *other.steps)}
    names = {name.rpartition("/")[2] for name in models if name and not name.isalpha()}
    shared = {key: value for key, value in run.context.items() if other.context.get(key) == value}
    context = {key: value for key, value in shared.items() if not _TELLING_KEY.search(key)}
    unnamed = ("llm", "agent")
    steps = [msgspec.structs.replace(step, name=None) if step.kind in unnamed else step for step in run.steps]
    text = msgspec.json.encode(msgspec.structs.replace(run, context=context, steps=steps)).decode()
    for name in sorted(names, key=len, reverse=True):
        if re.fullmatch(r"[A-Za-z][\w.:@-]{3,}", name):
            text = re.sub(rf"(?<![\w\\]){re.escape(name)}(?!\w)", "[model]", text)
    return msgspec.json.decode(text, type=Run)


def _without_scores(value: Any) -> Any:
    """A score deep in a context stays there for rules to filter on, but would sway a judge."""
    if isinstance(value, dict):
        return {key: _without_scores(each) for key, each in value.items() if key.lower() not in OUTCOME_KEYS}
    return list(map(_without_scores, value)) if isinstance(value, list) else value


def _labelled(label: str, value: Any) -> str:
    return "" if value is None else f"{label}: {as_text(value)}"


def _step(position: int, step: Step, run: Run) -> str:
    is_answer = step.kind == "llm" and step.output is not None and step.output == run.output
    lines = [
        " ".join(filter(None, [f"step {position}:", step.kind, step.name])),
        _labelled(" in", step.input),
        " out: (the run's output)" if is_answer else _labelled(" out", step.output),
        _labelled(" error", step.error),
    ]
    return "\n".join(filter(None, lines))


def _fit(texts: list[str], room: int) -> list[str]:
    """Cut the longest texts, all to one length, until the whole fits."""
    for done, size in enumerate(sorted(map(len, texts))):
        if size > (share := room // (len(texts) - done)):
            return [cut(text, share) for text in texts]
        room -= size
    return texts


def cut(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    half = max(size // 2 - 20, 20)
    # Masking comes first, since half of a credential no longer looks like one.
    head, tail = mask(text[: half + _LONGEST_SECRET])[:half], mask(text[-half - _LONGEST_SECRET :])[-half:]
    return f"{head}[… {len(text) - 2 * half:,} characters left out …]{tail}"
