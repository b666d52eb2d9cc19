"""What a run says should have happened."""

from typing import Any

from pipelines.run import Run, as_text


def expected_texts(run: Run, key: str) -> list[str]:
    """Give the distinct texts under a key of `expected`, which holds one or a list of them."""
    value = run.expected.get(key)
    texts = map(as_text, value if isinstance(value, list) else [value])
    return list(dict.fromkeys(text for text in texts if text.strip()))


def expected_calls(run: Run) -> list[dict[str, Any]]:
    calls = run.expected.get("tool_calls") or []
    if not isinstance(calls, list) or not all(isinstance(call, dict) and call.get("name") for call in calls):
        raise ValueError('expected.tool_calls must be a list of {"name": …, "args": …}.')
    return calls
