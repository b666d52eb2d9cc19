import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import verdictlake
from tests.support.grading import PRICE, a_rule, add_runs, column, set_up
from tests.support.provider import Reply
from verdictlake import VerdictlakeError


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
