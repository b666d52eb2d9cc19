"""Synthetic runs of about 3 KB, in the own format and as OTLP. Their text compresses about as prose does."""

import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

Record = dict[str, Any]

_AGENTS = ["billing", "search", "travel", "helpdesk", "sales", "orders"]
_MODELS = ["gpt-6-luna", "claude-haiku-4-5", "gpt-6.1-terra"]
_TOOLS = ["search_docs", "get_account", "get_charges", "run_query", "book_trip", "open_ticket", "send_mail"]
_FIRST_START = datetime(2026, 10, 1, tzinfo=UTC)
_RUNS_PER_REQUEST = 10


def varied_runs(count: int, first: int = 0) -> Iterator[Record]:
    """Give runs number `first` and on, in the own format. The same arguments give the same runs."""
    chance, prose = random.Random(first), _prose()

    def text(mean: int) -> str:
        start = int(chance.random() * (len(prose) - 20 * mean))
        return prose[start : start + int(mean * (0.3 + min(chance.expovariate(1 / 0.7), 15)))]

    for number in range(first, first + count):
        model, output = chance.choice(_MODELS), text(600)
        steps: list[Record] = [
            {
                "kind": "tool",
                "name": chance.choice(_TOOLS),
                "input": {"query": text(50), "account": chance.getrandbits(20)},
                "output": text(480),
            }
            for _ in range(chance.choice((0, 1, 2, 2, 3, 4)))
        ]
        tokens = {"input_tokens": 200 + chance.getrandbits(11), "output_tokens": len(output) // 4}
        steps.append({"kind": "llm", "name": "chat", "model": model, "output": output, **tokens})
        is_failed = chance.random() < 0.03
        yield {
            "run_id": f"{chance.getrandbits(96):024x}{number:08x}",
            "agent": chance.choice(_AGENTS),
            "started_at": (_FIRST_START + timedelta(seconds=7 * number)).isoformat(),
            "duration_ms": 500 + chance.getrandbits(13),
            "status": "failed" if is_failed else "completed",
            "input": text(220),
            "output": output,
            "error": "The tool timed out." if is_failed else None,
            "model": model,
            "version": f"v{10 + number // 50_000}",
            "session_id": f"s-{number // 3}",
            **tokens,
            "cost_usd": round(chance.random() / 100, 6),
            "context": {"tier": chance.choice(("free", "pro", "team")), "synthetic": True},
            "steps": steps,
        }


def otlp_request(runs: Iterable[Record]) -> Record:
    """Give the runs as one OTLP export request under the GenAI conventions: a root span and one per step."""
    resource = {"attributes": _attributes({"service.name": "benchmark"})}
    spans = [span for run in runs for span in _spans(run)]
    return {
        "resourceSpans": [
            {"resource": resource, "scopeSpans": [{"scope": {"name": "agent"}, "spans": spans}]}
        ]
    }


def write_own(path: Path, count: int, first: int = 0) -> Path:
    return _write_lines(path, varied_runs(count, first))


def write_otlp(path: Path, count: int, first: int = 0) -> Path:
    """Write a request a line, as the Collector's file exporter does."""
    runs = varied_runs(count, first)
    return _write_lines(path, map(otlp_request, iter(lambda: list(islice(runs, _RUNS_PER_REQUEST)), [])))


def _write_lines(path: Path, records: Iterable[Record]) -> Path:
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(record) + b"\n" for record in records)
    return path


@cache
def _prose() -> str:
    """Made-up words at the frequencies of real ones, long enough that no compressor sees a passage twice."""
    chance = np.random.default_rng(0)
    syllables = [
        start + end for start in "bcdfghlmnprstvwü" for end in ("a", "e", "i", "o", "er", "an", "it")
    ]
    words = [
        "".join(syllables[each] for each in picks[: 1 + len(str(rank)) * 2 // 3])
        for rank, picks in enumerate(chance.integers(len(syllables), size=(20_000, 4)).tolist())
    ]
    words[5:12:3] = ["it.", "so,", '"no"\n']
    weights = 1 / np.arange(2, len(words) + 2)
    drawn = chance.choice(len(words), size=3_000_000, p=weights / weights.sum())
    return " ".join(np.array(words, dtype=object)[drawn])


def _spans(run: Record) -> Iterator[Record]:
    start = int(datetime.fromisoformat(run["started_at"]).timestamp()) * 10**9
    length = run["duration_ms"] * 10**6
    root_id, share = f"{run['run_id'][:14]}00", length // len(run["steps"])

    def span(number: int, name: str, begin: int, end: int, attributes: Record) -> Record:
        return {
            "traceId": run["run_id"],
            "spanId": f"{root_id[:14]}{number:02x}",
            **({"parentSpanId": root_id} if number else {}),
            "name": name,
            "kind": 1,
            "startTimeUnixNano": str(begin),
            "endTimeUnixNano": str(end),
            "attributes": _attributes({"gen_ai.operation.name": name.split()[0]} | attributes),
            "status": {"code": 2, "message": run["error"]} if run["error"] and not number else {},
        }

    question = {"gen_ai.input.messages": _messages("user", run["input"])}
    for number, step in enumerate(run["steps"], 1):
        if step["kind"] == "tool":
            name = f"execute_tool {step['name']}"
            attributes = {
                "gen_ai.tool.name": step["name"],
                "gen_ai.tool.call.arguments": msgspec.json.encode(step["input"]).decode(),
                "gen_ai.tool.call.result": step["output"],
            }
        else:
            name = f"chat {step['model']}"
            attributes = question | {
                "gen_ai.request.model": step["model"],
                "gen_ai.output.messages": _messages("assistant", step["output"]),
                "gen_ai.usage.input_tokens": step["input_tokens"],
                "gen_ai.usage.output_tokens": step["output_tokens"],
            }
        yield span(number, name, start + (number - 1) * share, start + number * share, attributes)
    root = question | {
        "gen_ai.agent.name": run["agent"],
        "gen_ai.conversation.id": run["session_id"],
        "gen_ai.output.messages": _messages("assistant", run["output"]),
    }
    yield span(0, f"invoke_agent {run['agent']}", start, start + length, root)


def _messages(role: str, text: str) -> str:
    return msgspec.json.encode([{"role": role, "parts": [{"type": "text", "content": text}]}]).decode()


def _attributes(values: Record) -> list[Record]:
    return [
        {"key": key, "value": {"intValue" if type(value) is int else "stringValue": str(value)}}
        for key, value in values.items()
    ]
