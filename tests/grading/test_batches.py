import re

import pytest

from tests.support.grading import PRICE, assert_graded_once, column, set_up
from tests.support.protocols import BatchProvider
from tests.support.provider import Reply, marks, prompt_of
from warehouse.errors import VerdictlakeError


@pytest.fixture
def provider(monkeypatch):
    for name in ("OPENAI", "AZURE"):
        monkeypatch.setenv(f"{name}_API_KEY", "test-key-1234567")
    with BatchProvider() as server:
        yield server


def a_judge(provider, **fields):
    return provider.judge(**{"model": "openai/gpt-6-luna", "price": PRICE} | fields)


def number_of(request):
    return int(re.search(r"r(\d+)\?", prompt_of(request))[1])


@pytest.mark.parametrize("kind", ["openai", "azure"])
def test_one_job_submits_and_a_later_one_collects_in_any_order_at_half_price(lake, provider, kind):
    provider.script = lambda request: marks(request, number_of(request) / 4)
    azure = {
        "model": "azure/gpt-6-luna",
        "api_base": provider.origin,
        "params": {"api_version": "2025-04-01"},
    }
    set_up(lake, a_judge(provider, **(azure if kind == "azure" else {})), runs=5)
    submitted = lake.grade(batch=True)
    assert (submitted.problems, submitted.batched) == ([], 5)
    assert column(lake, "select status from gradings") == ["queued"] * 5
    assert (lake.grade(batch=True).batched, lake.grade().completed) == (0, 0)
    provider.finish()
    collected = lake.grade()
    assert (collected.completed, collected.cost_usd) == (5, pytest.approx(0.025))
    assert column(lake, "select score from verdicts order by run_id") == [0, 0.25, 0.5, 0.75, 1]
    assert lake.spend(by=())["cost_usd"].item() == pytest.approx(0.025)
    assert (provider.calls, len(provider.batches)) == (0, 1)


def test_an_expired_batch_keeps_what_it_answered_and_the_rest_goes_into_the_next(lake, provider):
    set_up(lake, a_judge(provider), runs=5)
    lake.grade(batch=True)
    provider.finish("expired", answered=3)
    second = lake.grade(batch=True)
    assert (second.completed, second.batched, second.failed) == (3, 2, 0)
    provider.finish()
    lake.grade(batch=True)
    assert_graded_once(lake, 5)
    assert (provider.calls, lake.spend(by=())["calls"].item()) == (0, 5)


def test_a_bad_reply_is_repaired_in_the_next_batch_and_a_passing_error_is_due_again(lake, provider):
    replies = {0: "Looks fine.", 1: Reply(status=500)}
    provider.script = lambda request: replies.pop(number_of(request), None)
    set_up(lake, a_judge(provider), runs=3)
    lake.grade(batch=True)
    provider.finish()
    assert lake.grade(batch=True).batched == 2
    provider.finish()
    lake.grade(batch=True)
    assert_graded_once(lake, 3)
    assert column(lake, "select calls from gradings order by run_id") == [2, 1, 1]


def test_a_batch_that_failed_whole_is_reported_and_loses_no_run(lake, provider):
    set_up(lake, a_judge(provider), runs=3)
    lake.grade(batch=True)
    provider.finish("failed", answered=0)
    result = lake.grade()
    assert "It is failed" in result.problems[0]
    assert_graded_once(lake, 3)


def test_a_batch_whose_id_never_came_back_is_found_and_not_paid_for_twice(lake, provider):
    provider.loses_replies = True
    set_up(lake, a_judge(provider), runs=3)
    assert not lake.grade(batch=True).is_clean
    provider.finish()
    lake.grade(batch=True)
    assert_graded_once(lake, 3)
    assert (provider.calls, len(provider.batches)) == (0, 1)


def test_a_batch_keeps_to_the_cap(lake, provider):
    set_up(lake, a_judge(provider, max_tokens=100), runs=30)
    result = lake.grade(batch=True, max_cost=0.05)
    assert 0 < result.batched <= 10  # A batched call costs 0.005.
    assert result.held_back == 30 - result.batched


def test_a_provider_without_batches_is_refused_before_anything_is_sent(lake, provider):
    claude = a_judge(provider, name="c", model="anthropic/claude-haiku-4-5", api_base=provider.origin)
    set_up(lake, a_judge(provider), claude, runs=2)
    with pytest.raises(VerdictlakeError, match="claude-haiku-4-5 is neither"):
        lake.grade(batch=True)
    assert (provider.calls, provider.files) == (0, {})


@pytest.mark.parametrize("model", ["openai/gpt-6-luna", "azure/our-deployment"])
def test_a_batch_holds_only_what_the_provider_takes_and_cached_tokens_cost_less(lake, provider, model):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 800}}
    provider.script = lambda request: Reply(usage=usage, model="gpt-6-luna", status=request["status"])
    params = {"extra_body": {"status": 200}, "extra_headers": {"X-Team": "ops"}}
    set_up(lake, provider.judge(model=model, params=params), runs=1)
    assert lake.grade(batch=True).batched == 1
    provider.finish()
    collected = lake.grade()
    assert (collected.completed, collected.cost_usd) == (
        1,
        pytest.approx((200 * 0.1 + 800 * 0.01 + 100 * 0.5) / 2e6),
    )
