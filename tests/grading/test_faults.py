import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines.models import caller
from pipelines.models.ledger import Ledger
from tests.support.grading import add_runs, column, one, set_up
from tests.support.provider import Reply, prompt_of
from tests.support.servers import free_port


def test_retry_after_is_waited_out_and_fails_nothing(lake, provider):
    times = []

    def script(_):
        times.append(time.monotonic())
        return Reply(status=429, headers={"Retry-After": "1"}) if len(times) == 1 else None

    provider.script = script
    set_up(lake, provider.judge(), runs=3)
    result = lake.grade(concurrency=1)
    assert (result.completed, result.calls, provider.calls, result.is_clean) == (3, 3, 4, True)
    assert times[1] - times[0] >= 1


def test_concurrency_grows_and_then_keeps_near_what_the_provider_allows(lake, provider):
    provider.script = lambda _: Reply(status=429) if provider.in_flight > 12 else Reply(delay=0.15)
    set_up(lake, provider.judge(), runs=120)
    assert lake.grade().completed == 120
    assert provider.most_in_flight > 3
    assert provider.calls < 120 * 1.4


def test_passing_server_errors_are_retried_in_one_layer(lake, provider):
    statuses = iter([500, 529, 503])
    provider.script = lambda _: Reply(status=next(statuses, 200))
    set_up(lake, provider.judge(), runs=1)
    assert (lake.grade().completed, provider.calls) == (1, 4)


def test_an_outage_of_many_jobs_only_delays_work(lake, provider):
    provider.script = lambda _: Reply(status=503)
    set_up(lake, provider.judge(), runs=40)
    for _ in range(4):
        result = lake.grade()
        assert (result.held_back, result.failed) == (40, 0)
        assert "is not answering" in result.problems[0]
    assert provider.calls < 4 * 25
    assert column(lake, "select kind from alerts") == ["judge_stopped"]
    provider.script = None
    assert lake.grade().completed == 40


@pytest.mark.parametrize(
    "reply", [Reply(status=500), Reply(status=400), Reply(delay=60)], ids=["500", "400", "hang"]
)
def test_a_run_that_the_provider_cannot_take_fails_alone_even_when_nothing_else_is_due(lake, provider, reply):
    provider.script = lambda request: reply if "r0?" in prompt_of(request) else None
    set_up(lake, provider.judge(timeout=1 if reply.delay else 60), runs=1)
    while not (result := lake.grade()).failed:  # On a loaded machine, the probe may time out too.
        assert reply.delay
    assert result.held_back == 0
    assert "The provider failed on this request" in one(lake, "from gradings")["error"]


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Reply(status=401, error="Incorrect key: test-key-1234567"), "Check OPENAI_API_KEY"),
        (Reply(status=404, error="The model does not exist."), "Check `model` and `api_base`"),
        (Reply(status=429, error={"message": "Over quota.", "code": "insufficient_quota"}), "no credit left"),
        (Reply(status=400, error="Invalid model name."), "refuses every request: Invalid model name"),
    ],
    ids=["key", "model", "credit", "400"],
)
def test_a_wrong_setting_stops_that_judge_after_a_few_calls_and_others_go_on(lake, provider, reply, advice):
    provider.script = lambda request: reply if request["model"] == "wrong" else None
    set_up(lake, provider.judge(model="openai/wrong"), provider.judge("other"), runs=20)
    result = lake.grade()
    assert (result.completed, result.held_back, result.failed) == (20, 20, 0)
    assert advice in result.problems[0]
    assert provider.calls <= 20 + 4
    assert "test-key" not in result.problems[0] + one(lake, "from alerts")["message"]
    set_up(lake, provider.judge(), provider.judge("other"))
    assert lake.grade().completed == 20


def test_a_run_that_is_over_a_whole_minutes_allowance_is_shortened_and_not_waited_for(lake, provider):
    error = "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 45000."
    provider.script = lambda request: Reply(status=429, error=error) if provider.calls == 1 else None
    set_up(lake, provider.judge())
    add_runs(lake, 1, output="word " * 10_000)
    assert lake.grade().completed == 1
    first, second = (len(prompt_of(request)) for request in provider.requests)
    assert second < first * 0.6


def test_a_gateways_timeout_is_not_told_as_the_jobs_own(lake, provider):
    provider.script = lambda _: Reply(status=504, error="Upstream gave up.")
    set_up(lake, provider.judge(), runs=1)
    assert lake.grade().problems[0].endswith("is not answering: Upstream gave up.")


def test_an_address_or_provider_that_does_not_exist_is_named(lake, provider):
    address = f"http://127.0.0.1:{free_port()}/v1"
    set_up(lake, provider.judge(api_base=address), provider.judge("typo", model="opnai/gpt"), runs=2)
    problems = " ".join(lake.grade().problems)
    assert f"{address} is not answering" in problems
    assert "no such provider" in problems


def test_a_refused_parameter_is_named_and_stdout_stays_json(lake, provider, cli):
    provider.script = lambda request: (
        Reply(status=400, error="Bad request.") if "temperature" in request else None
    )
    set_up(lake, provider.judge(params={"temperature": 0}), provider.judge("plain"), runs=10)
    done = cli("grade", "--json", exit_code=1)
    assert json.loads(done.stdout)["completed"] == 10
    assert "`temperature`" in done.stderr
    assert provider.calls <= 10 + 4


def test_grading_works_in_a_running_loop_again_and_again_and_from_a_thread(lake, provider):
    set_up(lake, provider.judge())

    async def cell(prefix):
        add_runs(lake, 2, prefix)
        return lake.grade().completed

    assert [asyncio.run(cell("a")), asyncio.run(cell("b"))] == [2, 2]
    add_runs(lake, 2, "c")
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(lake.grade).result().completed == 2


def test_a_lake_that_is_slow_to_store_holds_back_further_calls(lake, provider, monkeypatch):
    monkeypatch.setattr(caller, "MOST_AT_ONCE", 4)
    monkeypatch.setattr(caller, "_MOST_AWAITING_A_COMMIT", 2)
    store, unstored, stored = Ledger._store, [], []

    def store_slowly(ledger, change, noted, *others):
        time.sleep(0.2)
        unstored.append(provider.calls - len(stored))
        stored.extend(noted)
        store(ledger, change, noted, *others)

    monkeypatch.setattr(Ledger, "_store", store_slowly)
    set_up(lake, provider.judge(), runs=20)
    assert lake.grade().completed == 20
    assert max(unstored) <= 6
