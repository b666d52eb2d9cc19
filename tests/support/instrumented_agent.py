"""A small agent, traced by the OpenTelemetry SDK into the lines that the Collector's file exporter writes.

Run it as `python -m tests.support.instrumented_agent MODEL_URL FOLDER`. It writes a file for each set of
instrumentation packages. They patch the openai package, which is why this is a process of its own.
"""

import json
import sys
from base64 import b64decode
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from openai import OpenAI
from openinference.instrumentation.openai import OpenAIInstrumentor as OpenInference
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.instrumentation.openai import OpenAIInstrumentor as OpenLLMetry
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

SETS = {"openinference": [OpenInference], "openllmetry": [OpenLLMetry], "both": [OpenInference, OpenLLMetry]}
TOOL = {"type": "function", "function": {"name": "get_order", "parameters": {"type": "object"}}}


def answer(client, question):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]
    while True:
        reply = (
            client.chat.completions.create(model="house", messages=messages, tools=[TOOL]).choices[0].message
        )
        if not reply.tool_calls:
            return reply.content
        messages.append(reply.model_dump(exclude_none=True))
        messages += [
            {"role": "tool", "tool_call_id": call.id, "content": "shipped"} for call in reply.tool_calls
        ]


def collector_line(span):
    """OTLP's JSON is protobuf's, but for ids in hex and enums as numbers."""
    export = MessageToDict(encode_spans([span]), use_integers_for_enums=True)
    (raw,) = export["resourceSpans"][0]["scopeSpans"][0]["spans"]
    raw.update(
        {key: b64decode(raw[key]).hex() for key in ("traceId", "spanId", "parentSpanId") if key in raw}
    )
    return json.dumps(export)


def main(url, folder):
    for name, packages in SETS.items():
        provider = TracerProvider(resource=Resource({"service.name": "orders", "service.version": "v3"}))
        provider.add_span_processor(SimpleSpanProcessor(exporter := InMemorySpanExporter()))
        for package in packages:
            package().instrument(tracer_provider=provider)
        with provider.get_tracer("shop").start_as_current_span("handle", attributes={"app.tier": "pro"}):
            answer(OpenAI(base_url=url, api_key="none"), "Where is order 7?")
        for package in reversed(packages):
            package().uninstrument()
        spans = exporter.get_finished_spans()
        Path(folder, f"{name}.jsonl").write_text("".join(collector_line(span) + "\n" for span in spans))
        Path(folder, f"{name}.console").write_text("".join(span.to_json() + "\n" for span in spans))


if __name__ == "__main__":
    main(*sys.argv[1:])
