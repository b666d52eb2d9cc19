"""Writes a synthetic run as each tool would have logged it: the model asks for tools, and then answers."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from hashlib import md5

SYSTEM = "You answer questions about orders."
MODEL = "gpt-6-luna"
FIRST_CALL, LAST_CALL, BOTH_CALLS = (100, 10), (200, 20), (300, 30)


@dataclass
class Chat:
    id: str
    question: str
    answer: str
    tools: list
    """Each is a name, its arguments and its result."""
    start: datetime = datetime(2026, 12, 1, 9, 30, tzinfo=UTC)

    @property
    def trace_id(self):
        return md5(self.id.encode()).hexdigest()

    def at(self, seconds):
        return self.start + timedelta(seconds=seconds)

    def nanos(self, seconds):
        return round(self.at(seconds).timestamp() * 1e6) * 1000

    def messages(self):
        calls = [
            {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
            for n, (name, args, _) in enumerate(self.tools)
        ]
        return [
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": self.question},
            {"role": "assistant", "content": None, "tool_calls": calls},
            *({"role": "tool", "tool_call_id": f"c{n}", "content": t[2]} for n, t in enumerate(self.tools)),
            {"role": "assistant", "content": self.answer},
        ]

    def spans(self):
        """Children first, as exporters write them. The root repeats its children's tokens."""
        said = self.messages()
        first = Part("llm", "chat", 0.1, 1, said[:2], said[2], FIRST_CALL)
        tools = [
            Part("tool", name, 1 + n / 100, 2, args, result, call_id=f"c{n}")
            for n, (name, args, result) in enumerate(self.tools)
        ]
        last = Part("llm", "chat", 3, 3.9, said[:-1], said[-1], LAST_CALL)
        parts = [first, *tools, last, Part("agent", "orders", 0, 4, self.question, self.answer, BOTH_CALLS)]
        for number, part in enumerate(parts):
            part.id = f"{self.trace_id[:12]}{len(parts) - number:04x}"
            part.parent = None if part.kind == "agent" else f"{self.trace_id[:12]}0001"
        return parts


@dataclass
class Part:
    kind: str
    name: str
    start: float
    end: float
    input: object
    output: object
    tokens: tuple = ()
    call_id: str | None = None
    id: str = ""
    parent: str | None = None
    events: list = field(default_factory=list)

    def usage(self, sent, received):
        return dict(zip((sent, received), self.tokens, strict=False))


def text(value):
    return value if isinstance(value, str) else json.dumps(value)


def completion(message, tokens=BOTH_CALLS, **fields):
    usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
    choices = [{"index": 0, "message": message}]
    return {"object": "chat.completion", "model": MODEL, "choices": choices, "usage": usage, **fields}


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    kind = {str: "stringValue", int: "intValue", float: "doubleValue", bool: "boolValue"}[type(value)]
    return {kind: str(value) if kind == "intValue" else value}


def pairs(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items() if value is not None]


def otlp_span(chat, part, attributes):
    return {
        "traceId": chat.trace_id,
        "spanId": part.id,
        "parentSpanId": part.parent or "",
        "name": part.name,
        "startTimeUnixNano": str(chat.nanos(part.start)),
        "endTimeUnixNano": str(chat.nanos(part.end)),
        "attributes": pairs(attributes),
        "events": [{"name": name, "attributes": pairs(body)} for name, body in part.events],
        "status": {},
    }


def otlp_line(spans):
    resource = {"attributes": pairs({"service.name": "shop", "service.version": "v12"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}


def as_otlp(vocabulary):
    return lambda chat: [otlp_line([otlp_span(chat, part, vocabulary(part)) for part in chat.spans()])]


def _gen_ai(part):
    operation = {"llm": "chat", "tool": "execute_tool", "agent": "invoke_agent"}[part.kind]
    named = {"llm": {"gen_ai.request.model": MODEL}}.get(part.kind, {f"gen_ai.{part.kind}.name": part.name})
    tokens = part.usage("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens")
    return {"gen_ai.operation.name": operation, "gen_ai.tool.call.id": part.call_id} | named | tokens


def _with_parts(message):
    if message["role"] == "tool":
        parts = [
            {"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}
        ]
    elif "tool_calls" in message:
        parts = [
            {"type": "tool_call", "id": call["id"], **call["function"]} for call in message["tool_calls"]
        ]
    else:
        parts = [{"type": "text", "content": message["content"]}]
    return {"role": message["role"], "parts": parts}


def gen_ai(part):
    if part.kind == "tool":
        content = {"gen_ai.tool.call.arguments": text(part.input), "gen_ai.tool.call.result": part.output}
    elif part.kind == "llm":
        content = {
            "gen_ai.input.messages": text(list(map(_with_parts, part.input))),
            "gen_ai.output.messages": text([_with_parts(part.output)]),
        }
    else:
        content = {}
    return _gen_ai(part) | content


def gen_ai_events(part):
    if part.kind == "llm":
        for message in part.input:
            body = {"content": message["content"], "id": message.get("tool_call_id")}
            calls = {"tool_calls": text(message["tool_calls"])} if "tool_calls" in message else {}
            part.events.append((f"gen_ai.{message['role']}.message", body | calls))
        part.events.append(("gen_ai.choice", {"message": text(part.output)}))
    return _gen_ai(part)


def _flat(prefix, messages, call):
    flat = {}
    for n, message in enumerate(messages):
        flat |= {prefix.format(n) + key: message.get(key) for key in ("role", "content", "tool_call_id")}
        for m, asked in enumerate(message.get("tool_calls", ())):
            fields = {"id": asked["id"]} | {f"{call[1]}{k}": v for k, v in asked["function"].items()}
            flat |= {f"{prefix.format(n)}tool_calls.{m}.{call[0]}{k}": v for k, v in fields.items()}
    return flat


def openllmetry(part):
    if part.kind != "llm":
        return {
            "traceloop.span.kind": part.kind,
            "traceloop.entity.name": part.name,
            "traceloop.entity.input": json.dumps(
                {"args": [], "kwargs": part.input}
                if part.kind == "tool"
                else {"args": [part.input], "kwargs": {}}
            ),
            "traceloop.entity.output": json.dumps(part.output),
        }
    return (
        {"llm.request.type": "chat", "gen_ai.request.model": MODEL}
        | part.usage("gen_ai.usage.prompt_tokens", "gen_ai.usage.completion_tokens")
        | _flat("gen_ai.prompt.{}.", part.input, ("", ""))
        | _flat("gen_ai.completion.{}.", [part.output], ("", ""))
    )


def openinference(part):
    common = {"openinference.span.kind": part.kind.upper()}
    common |= part.usage("llm.token_count.prompt", "llm.token_count.completion")
    if part.kind != "llm":
        return common | {"input.value": text(part.input), "output.value": part.output}
    return (
        common
        | {"llm.model_name": MODEL, "output.value": text(completion(part.output, part.tokens))}
        | _flat("llm.input_messages.{}.message.", part.input, ("tool_call.", "function."))
        | _flat("llm.output_messages.{}.message.", [part.output], ("tool_call.", "function."))
    )


def sdk_spans(chat):
    return [
        {
            "name": part.name,
            "context": {"trace_id": f"0x{chat.trace_id}", "span_id": f"0x{part.id}"},
            "parent_id": part.parent and f"0x{part.parent}",
            "start_time": chat.at(part.start).isoformat(),
            "end_time": chat.at(part.end).isoformat(),
            "status": {"status_code": "UNSET"},
            "attributes": gen_ai(part),
        }
        for part in chat.spans()
    ]


def phoenix(chat):
    def columns(part):
        flat = {key: value for key, value in openinference(part).items() if "_messages." not in key}
        if part.kind == "llm":
            flat["llm.input_messages"] = [{f"message.{k}": v for k, v in each.items()} for each in part.input]
        return {f"attributes.{key}": value for key, value in flat.items()}

    return [
        {
            "context.span_id": part.id,
            "context.trace_id": chat.trace_id,
            "name": part.name,
            "span_kind": part.kind.upper(),
            "parent_id": part.parent,
            "start_time": str(chat.at(part.start)),
            "end_time": str(chat.at(part.end)),
            "status_code": "OK",
            **columns(part),
        }
        for part in chat.spans()
    ]


def langfuse(chat):
    observations = [
        {
            "id": part.id,
            "traceId": chat.trace_id,
            "parentObservationId": part.parent,
            "type": "GENERATION" if part.kind == "llm" else part.kind.upper(),
            "name": part.name,
            "level": "DEFAULT",
            "startTime": chat.at(part.start).isoformat(),
            "endTime": chat.at(part.end).isoformat(),
            "model": MODEL if part.kind == "llm" else None,
            "input": part.input,
            "output": part.output,
            "usageDetails": part.usage("input", "output"),
        }
        for part in chat.spans()
    ]
    trace = {"id": chat.trace_id, "name": "orders", "timestamp": chat.start.isoformat(), "bookmarked": False}
    return [{"trace": trace | {"input": json.dumps(chat.question)}, "observations": observations}]


def langsmith(chat):
    rows = []
    root = chat.spans()[-1].id
    for part in chat.spans():
        path = ".".join(f"20261201T093000000000Z{each}" for each in (part.parent, part.id) if each)
        both = {"id": part.id, "trace_id": root, "dotted_order": path, "parent_run_id": part.parent}
        inputs, outputs = {
            "llm": lambda part: ({"messages": part.input}, completion(part.output, part.tokens)),
            "tool": lambda part: ({"input": repr(part.input)}, {"output": part.output}),
            "agent": lambda part: ({"question": part.input}, {"answer": part.output}),
        }[part.kind](part)
        post = {"name": part.name, "run_type": part.kind.replace("agent", "chain"), "inputs": inputs}
        rows.append(both | post | {"operation": "post", "start_time": chat.at(part.start).isoformat()})
        rows.append(
            both | {"operation": "patch", "end_time": chat.at(part.end).isoformat(), "outputs": outputs}
        )
    return rows


def mlflow(chat):
    def attributes(part):
        is_call = part.kind == "llm"
        values = {
            "traceRequestId": f"tr-{chat.trace_id}",
            "spanType": "CHAT_MODEL" if is_call else part.kind.upper(),
            "spanInputs": {"llm": {"messages": part.input}, "agent": {"question": part.input}}.get(
                part.kind, part.input
            ),
            "spanOutputs": completion(part.output, part.tokens) if is_call else part.output,
            "chat.tokenUsage": part.usage("input_tokens", "output_tokens"),
        }
        return {f"mlflow.{key}": json.dumps(value) for key, value in values.items()}

    spans = [
        {
            "span_id": part.id,
            "parent_span_id": part.parent,
            "name": part.name,
            "start_time_unix_nano": chat.nanos(part.start),
            "end_time_unix_nano": chat.nanos(part.end),
            "status": {"code": "STATUS_CODE_OK"},
            "attributes": attributes(part),
        }
        for part in chat.spans()
    ]
    info = {"trace_id": f"tr-{chat.trace_id}", "request_time": chat.start.isoformat(), "state": "OK"}
    return [{"info": info, "data": {"spans": spans}}]


def openai_chat(chat):
    return [
        {"messages": chat.messages(), "usage": completion({})["usage"], "created": chat.start.timestamp()}
    ]


def openai_responses(chat):
    output = []
    for n, (name, args, result) in enumerate(chat.tools):
        output.append({"type": "function_call", "call_id": f"c{n}", "name": name, "arguments": text(args)})
        output.append({"type": "function_call_output", "call_id": f"c{n}", "output": result})
    answer = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": chat.answer}],
    }
    response = {
        "id": f"resp_{chat.id}",
        "object": "response",
        "created_at": chat.start.timestamp(),
        "output": [*output, answer],
        "usage": {"input_tokens": 300, "output_tokens": 30, "total_tokens": 330},
    }
    return [
        {"request": {"model": MODEL, "instructions": SYSTEM, "input": chat.question}, "response": response}
    ]


def _anthropic_turns(chat):
    tools = list(enumerate(chat.tools))
    calls = [{"type": "tool_use", "id": f"c{n}", "name": tool[0], "input": tool[1]} for n, tool in tools]
    results = [{"type": "tool_result", "tool_use_id": f"c{n}", "content": tool[2]} for n, tool in tools]
    return [
        {"role": "user", "content": chat.question},
        {"role": "assistant", "content": calls},
        {"role": "user", "content": results},
        {"role": "assistant", "content": [{"type": "text", "text": chat.answer}]},
    ]


def _anthropic_reply(turn, reply_id, sent, received):
    usage = {"input_tokens": 1, "cache_read_input_tokens": sent - 1, "output_tokens": received}
    return turn | {"id": reply_id, "type": "message", "model": "claude-haiku-4-5", "usage": usage}


def anthropic(chat):
    *asked, answer = _anthropic_turns(chat)
    reply = _anthropic_reply(answer, f"msg_{chat.id}", *BOTH_CALLS)
    request = {"system": SYSTEM, "messages": asked}
    return [{"request": request, "response": reply, "timestamp": chat.start.isoformat()}]


def claude_code(chat):
    question, calls, results, answer = _anthropic_turns(chat)
    blocks = calls["content"] or [{"type": "thinking", "thinking": "No tool is needed."}]
    messages = [
        question,
        *(
            _anthropic_reply(calls | {"content": [block]}, "first", 100, 10 if block is blocks[-1] else 1)
            for block in blocks
        ),
        *(results | {"content": [block]} for block in results["content"]),
        _anthropic_reply(answer, "last", *LAST_CALL),
    ]
    return [
        {
            "sessionId": chat.id,
            "uuid": f"{chat.id}-{999 - n}",
            "parentUuid": f"{chat.id}-{1000 - n}" if n else None,
            "type": message["role"],
            "timestamp": chat.at(n // 3).isoformat(),
            "message": message,
        }
        for n, message in enumerate(messages)
    ]


def litellm(chat):
    *asked, answer = chat.messages()
    return [
        {
            "id": f"chatcmpl-{chat.id}",
            "call_type": "acompletion",
            "status": "success",
            "startTime": chat.start.timestamp(),
            "endTime": chat.at(4).timestamp(),
            "model": MODEL,
            "prompt_tokens": 300,
            "completion_tokens": 30,
            "response_cost": 0.002,
            "metadata": {"user_api_key_hash": "5f3a9c"},
            "messages": asked,
            "response": completion(answer),
        }
    ]


def inspect(chat):
    messages = chat.messages()
    for call in messages[2]["tool_calls"]:
        call.update(function=call["function"]["name"], arguments=json.loads(call["function"]["arguments"]))
    calls = [
        {"event": "model", "output": {"usage": {"input_tokens": sent, "output_tokens": received}}}
        for sent, received in (FIRST_CALL, LAST_CALL, (999, 99))
    ]
    scoring = {"event": "span_begin", "type": "scorers"}
    sample = {
        "id": chat.id,
        "epoch": 1,
        "input": chat.question,
        "messages": messages,
        "output": {"choices": [{"message": messages[-1]}]},
        "events": [
            {"event": "sample_init", "timestamp": chat.start.isoformat()},
            *calls[:2],
            scoring,
            calls[2],
        ],
    }
    return [{"eval": {"eval_id": "e1", "task": "orders", "model": MODEL}, "plan": {}, "samples": [sample]}]


def tau_bench(chat):
    ending = {"role": "user", "content": "###STOP###"}
    return [{"task_id": chat.id, "trial": 0, "reward": 1.0, "info": {}, "traj": [*chat.messages(), ending]}]


def swe_agent(chat):
    actions = [{"action": f"{name} {text(args)}", "observation": result} for name, args, result in chat.tools]
    stats = {"tokens_sent": 300, "tokens_received": 30}
    info = {"exit_status": "submitted", "submission": f"\n{chat.answer}", "model_stats": stats}
    return [{"trajectory": actions, "history": chat.messages(), "info": info}]


def atif(chat):
    tools = list(enumerate(chat.tools))
    calls = [{"tool_call_id": f"c{n}", "function_name": t[0], "arguments": t[1]} for n, t in tools]
    results = [{"source_call_id": f"c{n}", "content": tool[2]} for n, tool in tools]
    steps = [
        {"source": "user", "message": chat.question, "timestamp": chat.start.isoformat()},
        {"source": "agent", "message": "", "tool_calls": calls, "observation": {"results": results}},
        {"source": "agent", "message": chat.answer},
    ]
    for step, (sent, received) in zip(steps[1:], (FIRST_CALL, LAST_CALL), strict=True):
        step["metrics"] = {"prompt_tokens": sent, "completion_tokens": received}
    return [{"schema_version": "ATIF-v1.7", "session_id": "s", "agent": {"name": "orders"}, "steps": steps}]


SHAPES = {
    "otlp": as_otlp(gen_ai),
    "otlp: events": as_otlp(gen_ai_events),
    "otlp: OpenLLMetry": as_otlp(openllmetry),
    "otlp: OpenInference": as_otlp(openinference),
    "otel-spans: SDK": sdk_spans,
    "otel-spans: Phoenix": phoenix,
    "langfuse": langfuse,
    "langsmith": langsmith,
    "mlflow": mlflow,
    "openai-messages: chat": openai_chat,
    "openai-messages: Responses": openai_responses,
    "anthropic-messages": anthropic,
    "claude-code": claude_code,
    "litellm": litellm,
    "inspect": inspect,
    "tau-bench": tau_bench,
    "swe-agent": swe_agent,
    "atif": atif,
}
"""By format, and after a colon, its variant. Each gives the records of one chat."""
