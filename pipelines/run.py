"""A run as Python sees it: what log readers produce and judges receive."""

from datetime import datetime
from typing import Any, Literal

import msgspec

Status = Literal["completed", "failed", "cancelled", "running"]
StepKind = Literal["llm", "tool", "retrieval", "agent", "other"]

PRODUCTION = "production"


class Step(msgspec.Struct, omit_defaults=True):
    """One thing that happened in a run.

    In a conversation, the system prompt and each later turn of the user are steps of kind `other`, named
    `system` and `user`, with their text as input. What the model said is the output of an `llm` step.
    """

    kind: StepKind
    name: str | None = None
    input: Any = None
    output: Any = None
    error: str | None = None
    started_at: datetime | None = None
    duration_ms: float | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class Run(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One execution of an agent. What its log lacks is left out, but a stored run has id, agent and start."""

    run_id: str = ""
    agent: str = ""
    started_at: datetime | None = None
    duration_ms: float | None = None
    status: Status = "completed"
    input: Any = None
    output: Any = None
    error: str | None = None
    model: str | None = None
    version: str | None = None
    session_id: str | None = None
    arm: str = PRODUCTION
    pair_id: str | None = None
    campaign_id: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    ttft_ms: float | None = None
    context: dict[str, Any] = {}
    expected: dict[str, Any] = {}
    """What should have happened: `answer`, `strings`, `tools` (names), `tool_calls` (name and args) …"""
    steps: list[Step] = []
    outcome: dict[str, Any] = {}
    """Rewards and scores that came with the log. Always empty in the run that a judge receives."""

    @property
    def tool_steps(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "tool"]


def as_text(value: Any) -> str:
    """Give text as it is, nothing for None, and any other value as JSON with its characters unescaped."""
    if value is None:
        return ""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
