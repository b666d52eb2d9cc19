import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import verdictlake
from pipelines.models import provider as calls
from tests.support.grading import PRICE, a_rule, add_runs, column, set_up
from tests.support.provider import Reply
from verdictlake import VerdictlakeError

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100}


def spent(lake):
    return lake.spend(by=())["cost_usd"].item()


def test_a_dry_run_shows_the_cost_and_sends_and_writes_nothing(lake, provider):
    add_runs(lake, 300)
    set_up(lake, provider.judge(price=PRICE), provider.judge("unpriced"))
    before = lake.store.snapshot().commit.number
    priced, unpriced = sorted(lake.grade(dry_run=True, since="all").estimate, key=lambda each: each.judge)
    assert (priced.calls, unpriced.cost_usd) == (300, None)
    assert priced.cost_usd == pytest.approx((priced.input_tokens * 5 + priced.output_tokens * 50) / 1e6)
    assert (provider.calls, lake.store.snapshot().commit.number) == (0, before)


def test_a_cap_counts_calls_in_flight_and_leaves_the_rest_due(lake, provider):
    provider.delay = 0.02
    set_up(lake, provider.judge(price=PRICE, max_tokens=100), runs=60)
    result = lake.grade(max_cost=0.255)
    assert 0.23 < spent(lake) == pytest.approx(provider.calls * 0.01)
    assert spent(lake) <= 0.255
    assert result.completed + result.held_back == 60
    assert "cap of $0.255" in result.problems[0]
    assert lake.alerts().is_empty()
    assert lake.grade().completed == result.held_back


def test_the_daily_budget_holds_over_jobs_that_overlap_and_raises_one_alert(lake, provider):
    provider.delay = 0.02
    lake.apply({"budget": {"usd_per_day": 0.3}})
    judges = [provider.judge(name, price=PRICE, max_tokens=100) for name in "abc"]
    set_up(lake, *judges, provider.judge("unpriced"), runs=30)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda name: verdictlake.Lake(lake.path).grade(judge=name), "abc"))
    last = lake.grade()
    assert 0.27 < spent(lake) <= 0.3
    assert last.completed >= 30
    assert "daily budget of $0.3" in last.problems[0]
    assert column(lake, "select kind from alerts") == ["budget"]
    with pytest.raises(VerdictlakeError, match="daily budget"):
        lake.try_judge("a")


def test_a_backfill_that_a_cap_cut_short_stays_due(lake, provider):
    add_runs(lake, 6)
    set_up(lake, provider.judge(price=PRICE, max_tokens=100))
    first = lake.grade(since="all", max_cost=0.035)
    assert 0 < first.completed < 6
    assert (lake.grade().completed, provider.calls) == (6 - first.completed, 6)


@pytest.mark.parametrize("model", ["openai/house-judge", "openai/gpt-7"])
def test_an_unknown_price_is_null_and_a_cap_refuses_it_before_any_call(lake, provider, model):
    add_runs(lake, 3, "earlier")
    set_up(lake, provider.judge(model=model), runs=2)
    with pytest.raises(VerdictlakeError, match=r"is unknown.*price: \{input"):
        lake.grade(since="all", max_cost=0.01)
    assert provider.calls == 0
    result = lake.grade()
    assert (result.completed, result.cost_usd, spent(lake)) == (2, None, None)
    assert column(lake, "select cost_usd from gradings") == [None, None]


def test_a_listed_price_allows_for_cached_tokens_and_a_reply_without_usage_has_none(lake, provider):
    cached = {
        "prompt_tokens": 1000,
        "completion_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 800},
    }
    usages = iter([cached | {"prompt_tokens_details": None}, cached, None])
    provider.script = lambda _: Reply(usage=next(usages))
    set_up(lake, provider.judge(model="openai/gpt-6-luna"), runs=3)
    lake.grade(concurrency=1)
    full, cheaper, unknown = column(lake, "select cost_usd from gradings order by run_id")
    assert (full > cheaper > 0, unknown) == (True, None)


def test_each_call_costs_what_litellm_lists_whatever_came_before_it(lake, provider):
    sizes = [(1000, 0), (900, 0), (1000, 800), (500, 0), (400_000, 0), (300_000, 0), (700, 1)]
    usages = [
        {"prompt_tokens": n, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": cached}}
        for n, cached in sizes
    ]
    replies = iter(usages)
    provider.script = lambda _: Reply(usage=next(replies))
    set_up(lake, provider.judge(model="openai/gpt-6-luna"), runs=len(sizes))
    lake.grade(concurrency=1)
    import litellm  # Only now, so that the product has told it to stay offline.

    listed = [
        sum(litellm.cost_per_token("gpt-6-luna", usage_object=litellm.Usage(**usage))) for usage in usages
    ]
    assert sorted(column(lake, "select cost_usd from gradings")) == pytest.approx(sorted(listed))


def test_litellms_bookkeeping_is_still_skipped(lake, provider, monkeypatch):
    """It fails if litellm stops calling the two methods that we override, or does the same work elsewhere."""
    litellm, done = calls._litellm(), []
    from litellm.litellm_core_utils import litellm_logging

    def count(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: done.append(name) or original(*a, **k))

    count(litellm, "response_cost_calculator")
    count(litellm_logging, "get_standard_logging_object_payload")
    assert {"response_cost_calculator", "async_success_handler"} <= vars(litellm.Logging).keys()
    calls._priced_by_rates_up_to.cache_clear()
    set_up(lake, provider.judge(model="openai/gpt-6-luna"), runs=20)
    assert lake.grade(concurrency=1).cost_usd == pytest.approx(20 * 0.00015)
    assert set(done) == {"response_cost_calculator"}
    assert len(done) < 10  # Once in each minute.


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        ("openrouter/vendor/unlisted", Reply(usage=USAGE | {"cost": 0.0035})),
        ("azure/our-deployment", Reply(model="gpt-4o")),
    ],
    ids=["openrouter", "azure"],
)
def test_a_price_that_only_the_reply_tells_is_counted_and_held_to_the_budget(
    lake, provider, monkeypatch, model, reply
):
    monkeypatch.setenv(f"{model.partition('/')[0].upper()}_API_KEY", "test-key-1234567")
    provider.script = lambda _: reply
    lake.apply({"budget": {"usd_per_day": 0.03}})
    set_up(lake, provider.judge(model=model), runs=30)
    assert "daily budget" in lake.grade().problems[0]
    assert 0.02 < spent(lake) == pytest.approx(provider.calls * 0.0035)
    assert spent(lake) <= 0.03
    for _ in range(3):
        lake.grade()
    assert spent(lake) <= 0.03 + 3 * 0.0035  # A job knows no price until its first calls are answered.


def test_what_openrouter_charged_counts_even_after_a_call_at_the_listed_price(lake, provider, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "test-key-1234567")
    charges = iter([0.003, 0.009])
    provider.script = lambda _: Reply(usage=USAGE | {"cost": next(charges)})
    set_up(lake, provider.judge(model="openrouter/openai/gpt-6.2-sol"), runs=2)
    assert lake.grade(concurrency=1).cost_usd == pytest.approx(0.012)


@pytest.mark.parametrize(
    "fields",
    [
        {"model": "azure/our-deployment", "params": {"base_model": "azure/gpt-4o"}},
        {"model": "openai/responses/gpt-6-luna"},
        {"model": "openai/ft:gpt-4.1-mini-2025-04-14:acme::x1"},
    ],
    ids=["base_model", "route", "fine-tuned"],
)
def test_a_listed_model_has_its_price_under_any_name_that_litellm_takes(lake, provider, fields):
    set_up(lake, provider.judge(**fields), runs=1)
    assert lake.grade(dry_run=True).estimate[0].cost_usd > 0


def test_the_commands_show_a_rule_from_its_file_to_its_spend(lake, provider, cli, tmp_path):
    (tmp_path / "j.yaml").write_text(
        json.dumps({"judges": [provider.judge(price=PRICE)], "rules": [a_rule("q")]})
    )
    assert 'Added: judge "q", rule "all".' in cli("apply", "j.yaml").stdout
    assert "sample_percent: 100" in cli("config").stdout
    add_runs(lake, 2)
    assert "due" in cli("why", "r0").stdout
    lake.grade()
    assert cli("grade").stdout == "Nothing is due.\n"
    assert cli("spend", "--by", "judge").stdout.split()[-1] == "$0.0200"
