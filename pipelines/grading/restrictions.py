"""What a form may not set: anything that runs code, or sends a key to another place."""

import re

from pipelines.grading.config import Judge
from warehouse.errors import VerdictlakeError

SAFE_PARAMS = (
    "temperature", "top_p", "top_k", "seed", "stop", "frequency_penalty", "presence_penalty",
    "reasoning_effort", "thinking", "verbosity", "service_tier",
)  # fmt: skip
# Some providers read a model's name as an address or a path.
_PLAIN_MODEL = re.compile(r"(?!.*(?://|\.\.))\w[\w.:@/-]*")


def refuse_unsafe_edit(judge: Judge, saved: Judge | None) -> None:
    """Allow what a file has set to stay as it is, but never to be set, changed or put to another use."""
    before = saved.model_dump() if saved else {"params": {}}
    unsafe_params = [name for name in judge.params if name not in SAFE_PARAMS]
    changed = [key for key in ("python", "api_base") if getattr(judge, key) not in (None, before.get(key))]
    changed += [
        f"params.{name}" for name in unsafe_params if judge.params[name] != before["params"].get(name)
    ]
    if changed:
        raise VerdictlakeError(f"`{changed[0]}` can be set only from a file, with `verdictlake apply`.")
    if judge.model and judge.model != before.get("model"):
        if judge.api_base or unsafe_params:
            raise VerdictlakeError(
                "This judge has its own connection settings, so its model can be changed only from a file."
            )
        if not _PLAIN_MODEL.fullmatch(judge.model):
            raise VerdictlakeError(
                "`model` must be a name such as openai/gpt-6-luna, not an address or a path."
            )
