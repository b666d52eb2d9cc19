"""A scripted model provider on loopback. As a process: `python -m tests.support.provider --delay 0.5`."""

import argparse
import asyncio
import json
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

ACCURACY = {
    "name": "accuracy",
    "criteria": [
        {"name": "correct", "description": "The answer agrees with the tool results.", "max_points": 10},
        {"name": "complete", "description": "Every part of the question is answered.", "max_points": 5},
    ],
}


@dataclass
class Reply:
    content: str | dict | None = None
    tool_calls: list = field(default_factory=list)
    """Pairs of a name and its arguments."""
    finish_reason: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    usage: dict | None = field(default_factory=lambda: {"prompt_tokens": 1000, "completion_tokens": 100})
    status: int = 200
    error: str | dict = "Something went wrong."
    headers: dict = field(default_factory=dict)
    delay: float | None = None
    extras: dict = field(default_factory=dict)
    """More fields of the message."""
    model: str | None = None

    @property
    def text(self):
        return (
            json.dumps(self.content, ensure_ascii=False) if isinstance(self.content, dict) else self.content
        )


def instance_of(schema, share=1.0, points=None):
    """Give a valid value whose numbers are `share` of their maximum, or `points[name of their parent]`."""

    def fill(node, path):
        if "$ref" in node:
            return fill(schema["$defs"][node["$ref"].rpartition("/")[2]], path)
        if "anyOf" in node:
            return fill(node["anyOf"][0], path)
        if "enum" in node:
            return node["enum"][0]
        match node.get("type"):
            case "object":
                return {
                    name: fill(inner, [*path, name]) for name, inner in node.get("properties", {}).items()
                }
            case "number" | "integer":
                return (points or {}).get(path[-2], node.get("maximum", 1) * share)
            case "array":
                return []
            case "boolean":
                return True
        return "It holds."

    return fill(schema, [None, None])


def schema_of(request):
    if tools := request.get("tool_choice") and request.get("tools"):
        return tools[0]["function"]["parameters"]
    return (request.get("response_format") or {}).get("json_schema", {}).get("schema")


def marks(request, share=1.0, **points):
    """Give a judge's reply with this share of every criterion, except those that are named."""
    return instance_of(schema_of(request), share, points)


def pair_marks(request, a=1.0, b=0.0):
    """Give a reply with these shares of every criterion for the runs that are shown first and second."""
    reply, second = marks(request, a), marks(request, b)["rubrics"]
    for rubric, criteria in reply["rubrics"].items():
        for name, sides in criteria.items():
            sides["B"] = second[rubric][name]["B"]
    return reply


def prompt_of(request):
    contents = [message.get("content") or "" for message in request["messages"]]
    return "\n".join(c if isinstance(c, str) else "".join(part["text"] for part in c) for c in contents)


def completion(request, reply):
    calls = [
        {
            "id": f"call_{len(request['messages'])}_{index}",
            "index": index,
            "type": "function",
            "function": {"name": name, "arguments": args if isinstance(args, str) else json.dumps(args)},
        }
        for index, (name, args) in enumerate(reply.tool_calls)
    ]
    extras = {"tool_calls": calls, "refusal": reply.refusal, "reasoning_content": reply.reasoning}
    message = {"role": "assistant", "content": reply.text} | {k: v for k, v in extras.items() if v}
    message |= reply.extras
    finish_reason = reply.finish_reason or ("tool_calls" if calls else "stop")
    body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1}
    body["model"] = reply.model or request["model"]
    body["choices"] = [{"index": 0, "message": message, "finish_reason": finish_reason}]
    if usage := reply.usage:
        body["usage"] = usage | {"total_tokens": usage["prompt_tokens"] + usage["completion_tokens"]}
    return body


def error_of(reply):
    return {"error": reply.error if isinstance(reply.error, dict) else {"message": reply.error}}


class Provider:
    """Speaks OpenAI's protocol. `script(request)` gives a `Reply`, its content, or None for a valid one."""

    def __init__(self, script=None, delay=0.0, keeps_requests=True):
        self.script = script
        self.delay = delay
        self.requests = []
        self.headers = []
        self.calls = self.prompt_chars = self.in_flight = self.most_in_flight = 0
        self.first_call_at = None
        self._keeps_requests = keeps_requests

    def judge(self, name="q", **fields):
        return {
            "name": name,
            "model": "openai/house-judge",
            "api_base": self.url,
            "rubrics": [ACCURACY],
        } | fields

    def routes(self):
        return [web.post("/{prefix:.*}/chat/completions", self._chat), web.get("/counts", self._counts)]

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *error):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def reply_to(self, request):
        reply = self.script(request) if self.script else None
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if reply.content is None and not (reply.tool_calls or reply.refusal or reply.finish_reason):
            reply = Reply(**vars(reply) | {"content": marks(request) if schema_of(request) else "OK"})
        return reply

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=2**28)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"

    async def _counts(self, _):
        counts = {name: getattr(self, name) for name in ("calls", "prompt_chars", "first_call_at")}
        self.calls, self.prompt_chars, self.first_call_at = 0, 0, None
        return web.json_response(counts)

    async def _chat(self, http):
        request = await http.json()
        reply = await self.answer(request, http.headers)
        if reply.status != 200:
            return web.json_response(error_of(reply), status=reply.status, headers=reply.headers)
        body = completion(request, reply)
        return await _stream(http, body) if request.get("stream") else web.json_response(body)

    async def answer(self, request, headers):
        """Count a request, which is in OpenAI's form, and give the script's reply after its delay."""
        self.calls += 1
        self.first_call_at = self.first_call_at or time.time()
        self.prompt_chars += len(prompt_of(request))
        if self._keeps_requests:
            self.requests.append(request)
            self.headers.append(headers)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.reply_to(request)
            if delay := self.delay if reply.delay is None else reply.delay:
                await asyncio.sleep(delay)
        finally:
            self.in_flight -= 1
        return reply


async def _stream(http, body):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(http)
    (choice,), usage = body.pop("choices"), body.pop("usage", None)
    text = choice["message"]["content"] or ""
    deltas = [choice["message"] | {"content": text[:4]}, {"content": text[4:]}]
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks += [{"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}]
    chunks += [{"choices": [], "usage": usage}] if usage else []
    for chunk in chunks:
        event = json.dumps(body | {"object": "chat.completion.chunk"} | chunk)
        await response.write(f"data: {event}\n\n".encode())
    await response.write(b"data: [DONE]\n\n")
    return response


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--delay", type=float, default=0.0)
    parser.add_argument("--text", help="the reply to a request that has no schema")
    options = parser.parse_args()
    with Provider(
        lambda request: None if schema_of(request) else options.text, options.delay, keeps_requests=False
    ) as provider:
        print(provider.url, flush=True)
        threading.Event().wait()
