"""Mocks of providers' own protocols, which refuse what their documentation says that they refuse."""

import json

from aiohttp import web

from tests.support.provider import Provider, Reply, completion, error_of, instance_of, schema_of

SIGNATURE = "c2lnbmVk"
_SAMPLING = {"temperature", "top_p", "seed"}
_CLIENTS_OWN = {"api_version", "base_model", "extra_body", "extra_headers"}


def nodes(schema, depth=1):
    """Give each part of a schema, with the number of objects that it is in."""
    yield schema, depth
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for each in inner + schema.get("anyOf", []) + [schema[key] for key in ["items"] if key in schema]:
        yield from nodes(each, depth + 1)


def _strict_faults(schema):
    for node, _ in nodes(schema):
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            yield "additionalProperties must be false"
        if node.keys() & {"allOf", "not", "if"}:
            yield "a keyword is not supported"


def openai_faults(request):
    """As a reasoning model in strict mode."""
    if unsupported := request.keys() & {"max_tokens", "price", *_CLIENTS_OWN, *_SAMPLING}:
        yield f"Unsupported parameter: {min(unsupported)}"
    if "cache_control" in json.dumps(request["messages"]):
        yield "Unknown parameter: cache_control"
    if not (schema := schema_of(request)):
        return
    yield from _strict_faults(schema)
    if schema["type"] != "object" or max(depth for _, depth in nodes(schema)) > 10:
        yield "the schema must be an object of at most 10 levels"
    if sum(len(node.get("properties", ())) for node, _ in nodes(schema)) > 5_000:
        yield "too many properties"
    if any({*node.get("required", ())} != {*node.get("properties", ())} for node, _ in nodes(schema)):
        yield "every field must be required"


def anthropic_faults(body, schema):
    if "max_tokens" not in body or body.keys() & _SAMPLING:
        yield "max_tokens is required, and sampling parameters are not supported"
    if body.get("thinking", {}).get("budget_tokens", 0) >= body.get("max_tokens", 1):
        yield "max_tokens must be greater than thinking.budget_tokens"
    if any(message["role"] == "system" for message in body["messages"]):
        yield "system is not a role"
    yield from _strict_faults(schema)
    parts = [node for node, _ in nodes(schema)]
    if any(node.keys() & {"minimum", "maximum", "minLength", "maxLength", "maxItems"} for node in parts):
        yield "bounds are not supported"
    if sum("anyOf" in node or isinstance(node.get("type"), list) for node in parts) > 16:
        yield "too many union types"
    if sum(len(node.get("properties", ())) - len(node.get("required", ())) for node in parts) > 24:
        yield "too many optional fields"


def _refusal(faults):
    return Reply(status=400, error=fault) if (fault := next(faults, None)) else None


class Protocols(Provider):
    """Also speaks Anthropic's, Gemini's, Bedrock's and the Responses API. `bodies` has those requests."""

    def __init__(self):
        super().__init__()
        self.bodies = []

    def routes(self):
        gemini = web.post("/{prefix:.*}models/{model}:generateContent", self._gemini)
        return [
            web.post("/v1/messages", self._anthropic),
            gemini,
            web.post("/model/{model}/converse", self._bedrock),
            web.post("/{prefix:.*}/responses", self._responses),
            *super().routes(),
        ]

    def reply_to(self, request):
        faults = iter(request["faults"]) if "faults" in request else openai_faults(request)
        return _refusal(faults) or super().reply_to(request)

    async def _ask(self, http, messages, schema, faults):
        self.bodies.append(await http.json())
        shape = {"json_schema": {"schema": schema}}
        request = {"messages": messages, "response_format": shape, "faults": list(faults)}
        return await self.answer(request, http.headers)

    async def _anthropic(self, http):
        body = await http.json()
        if "tools" in body and "tool_choice" not in body:
            return self._anthropic_turn(body)
        shape = body.get("output_format") or body.get("output_config", {}).get("format")
        schema = shape["schema"] if shape else body["tools"][0]["input_schema"]
        reply = await self._ask(
            http, body["messages"], schema, anthropic_faults(body, schema) if shape else ()
        )
        if reply.status != 200:
            return web.json_response(
                {"type": "error"} | error_of(reply), status=reply.status, headers=reply.headers
            )
        thought = {"type": "thinking", "thinking": json.dumps(instance_of(schema, 0)), "signature": "s"}
        block = {"type": "text", "text": reply.text or ""}
        if not shape:
            block = {"type": "tool_use", "id": "t1", "name": body["tools"][0]["name"], "input": reply.content}
        reason = reply.finish_reason or ("end_turn" if shape else "tool_use")
        usage = {"input_tokens": 200, "cache_read_input_tokens": 800, "output_tokens": 100}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        return web.json_response(
            message | {"content": [thought, block], "stop_reason": reason, "usage": usage}
        )

    def _anthropic_turn(self, body):
        """Think and call the first tool, and then answer."""
        self.bodies.append(body)
        thought = {"type": "thinking", "thinking": "A tool knows.", "signature": SIGNATURE}
        content = [thought, {"type": "tool_use", "id": "t1", "name": body["tools"][0]["name"], "input": {}}]
        if len(body["messages"]) > 1:
            content = [{"type": "text", "text": "OK"}]
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        usage = {"input_tokens": 1000, "output_tokens": 100}
        return web.json_response(message | {"content": content, "stop_reason": "end_turn", "usage": usage})

    async def _responses(self, http):
        """Think and call the first tool, and then answer."""
        self.bodies.append(body := await http.json())
        output = [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE},
            {"type": "function_call", "call_id": "c1", "name": body["tools"][0]["name"], "arguments": "{}"},
        ]
        if len(body["input"]) > 1:
            text = {"type": "output_text", "text": "OK", "annotations": []}
            output = [
                {"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": [text]}
            ]
        usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"]}
        return web.json_response(response | {"status": "completed", "output": output, "usage": usage})

    async def _bedrock(self, http):
        body = await http.json()
        schema = json.loads(body["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"])
        messages = [{"content": each["content"]} for each in body["messages"]]
        faults = anthropic_faults(body | {"max_tokens": body["inferenceConfig"]["maxTokens"]}, schema)
        reply = await self._ask(http, messages, schema, faults)
        if reply.status != 200:
            return web.json_response({"message": reply.error}, status=reply.status)
        thought = {"reasoningText": {"text": json.dumps(instance_of(schema, 0)), "signature": SIGNATURE}}
        message = {"role": "assistant", "content": [{"reasoningContent": thought}, {"text": reply.text}]}
        usage = {"inputTokens": 200, "cacheReadInputTokens": 800, "outputTokens": 100, "totalTokens": 1100}
        return web.json_response({"output": {"message": message}, "stopReason": "end_turn", "usage": usage})

    async def _gemini(self, http):
        body = await http.json()
        settings = {name.replace("_", "").lower(): value for name, value in body["generationConfig"].items()}
        schema, faults = settings.get("responsejsonschema"), []
        if schema is None:  # The older field takes a subset of OpenAPI.
            text = json.dumps(schema := settings["responseschema"])
            faults = [f"Unknown name {name}" for name in ("$ref", "additionalProperties") if name in text]
        if settings.get("responsemimetype") != "application/json" or "maxoutputtokens" not in settings:
            faults.append("a MIME type and a limit are expected")
        reply = await self._ask(
            http, [{"content": each["parts"]} for each in body["contents"]], schema, faults
        )
        if reply.status != 200:
            return web.json_response(error_of(reply), status=reply.status)
        parts = [{"text": json.dumps(instance_of(schema, 0)), "thought": True}, {"text": reply.text or ""}]
        candidate = {
            "content": {"role": "model", "parts": parts},
            "finishReason": reply.finish_reason or "STOP",
        }
        usage = {"promptTokenCount": 1000, "candidatesTokenCount": 60, "thoughtsTokenCount": 40}
        return web.json_response(
            {"candidates": [candidate], "usageMetadata": usage | {"totalTokenCount": 1100}}
        )


class BatchProvider(Protocols):
    """Also has the files and batches of OpenAI and Azure. A batch stays open until `finish`."""

    def __init__(self):
        super().__init__()
        self.files, self.batches = {}, {}
        self.loses_replies = False

    def routes(self):
        return [
            web.post("/{prefix:.*}/files", self._upload),
            web.get("/{prefix:.*}/files/{id}/content", self._content),
            web.post("/{prefix:.*}/batches", self._create),
            web.get("/{prefix:.*}/batches", self._list),
            web.get("/{prefix:.*}/batches/{id}", self._retrieve),
            *super().routes(),
        ]

    def finish(self, status="completed", answered=None):
        """End the open batches, with their results in reverse, and only so many of them answered."""
        for batch in [each for each in self.batches.values() if each["status"] == "in_progress"]:
            files = {"output_file_id": [], "error_file_id": []}
            for number, line in enumerate(map(json.loads, self.files[batch["input_file_id"]].splitlines())):
                assert line["url"] == batch["endpoint"]
                result = {
                    "custom_id": line["custom_id"],
                    "response": None,
                    "error": {"code": "batch_expired"},
                }
                is_answered = False
                if answered is None or number < answered:
                    reply = self.reply_to(line["body"])
                    is_answered = reply.status == 200
                    body = completion(line["body"], reply) if is_answered else error_of(reply)
                    result |= {"response": {"status_code": reply.status, "body": body}, "error": None}
                files["output_file_id" if is_answered else "error_file_id"].insert(0, json.dumps(result))
            batch |= {name: self._keep("\n".join(lines)) for name, lines in files.items() if lines}
            batch["status"] = status

    def _keep(self, text):
        self.files[name := f"file-{len(self.files)}"] = text
        return name

    async def _upload(self, http):
        name = self._keep((await http.post())["file"].file.read().decode())
        file = {"id": name, "object": "file", "bytes": 1, "created_at": 1, "filename": "batch.jsonl"}
        return web.json_response(file | {"purpose": "batch", "status": "processed"})

    async def _content(self, http):
        return web.Response(body=self.files[http.match_info["id"]].encode())

    async def _create(self, http):
        batch = await http.json() | {"id": f"batch_{len(self.batches)}", "object": "batch", "created_at": 1}
        self.batches[batch["id"]] = batch = batch | {"status": "in_progress"}
        return web.json_response(batch, status=502 if self.loses_replies else 200)

    async def _list(self, _):
        return web.json_response({"object": "list", "data": [*self.batches.values()], "has_more": False})

    async def _retrieve(self, http):
        return web.json_response(self.batches[http.match_info["id"]])
