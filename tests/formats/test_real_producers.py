import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.provider import Provider, Reply


def look_up_then_answer(request):
    if request["messages"][-1]["role"] == "user":
        return Reply(tool_calls=[("get_order", {"id": 7})])
    return "Order 7 has shipped."


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traced")
    with Provider(look_up_then_answer) as provider:
        command = [sys.executable, "-m", "tests.support.instrumented_agent", provider.url, folder]
        subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    return folder


@pytest.mark.parametrize("exporter", ["jsonl", "console"])
@pytest.mark.parametrize("packages", ["openinference", "openllmetry", "both"])
def test_the_sdk_s_spans_around_a_real_client_are_one_run(lake, runs, traced, packages, exporter):
    assert not lake.ingest(traced / f"{packages}.{exporter}").rejected
    (run,) = runs()
    assert (run["input"], run["output"]) == ("Where is order 7?", "Order 7 has shipped.")
    assert run["calls"] == [("get_order", {"id": 7}, "shipped")]
    assert (run["input_tokens"], run["output_tokens"], run["model"]) == (2000, 200, "house")
    assert (run["agent"], run["version"], run["status"]) == ("orders", "v3", "completed")
    assert run["context"] == {"app": {"tier": "pro"}}
