import polars as pl
import pytest

from tests.support.grading import PRICE, a_rule, add_runs, column, one, set_up
from tests.support.provider import Reply, marks, prompt_of
from tests.support.rows import a_run, store_runs
from verdictlake import VerdictlakeError

DONE = {"name": "done", "builtin": "completion"}


def graded(lake, judge):
    return set(column(lake, f"select run_id from verdicts where judge = '{judge}'"))


def reason(lake, run_id):
    return " ".join(lake.why(run_id).select("state", "reason").row(0))


def test_sampling_is_shared_by_judges_and_a_higher_rate_holds_a_lower_one(lake):
    add_runs(lake, 1500)
    add_runs(lake, 1500, "c", arm="cheaper")
    judges = [DONE | {"name": name} for name in "abc"]
    rules = [a_rule("a", "b", sample_percent=10), a_rule("c", name="more", sample_percent=25)]
    lake.apply({"judges": judges, "rules": rules})
    lake.grade()
    low = graded(lake, "a")
    assert low == graded(lake, "b") < graded(lake, "c")
    for arm in "rc":
        assert 110 < sum(run_id.startswith(arm) for run_id in low) < 190
    assert "not in the rule's sample of 10%" in reason(lake, min({f"r{n}" for n in range(50)} - low))


def test_raising_a_rate_over_old_runs_gives_all_their_verdicts_that_rate(lake):
    set_up(lake, DONE, runs=100, sample_percent=10)
    lake.grade()
    set_up(lake, DONE, sample_percent=100)
    lake.grade()
    assert column(lake, "select sample_percent from verdicts") == [100] * 100
    assert one(lake, "select count(*) as n from gradings")["n"] == 100


def test_a_paid_judge_takes_earlier_runs_only_when_asked_and_says_what_they_cost(lake, provider):
    add_runs(lake, 2, "old", started_at="2026-11-01")
    add_runs(lake, 3, "recent", started_at="2026-12-05")
    set_up(lake, provider.judge(price=PRICE), DONE)
    for _ in range(2):
        (note,) = lake.grade().notes
        assert "5 runs" in note
        assert "estimated cost: $0.0" in note
        assert note.endswith("verdictlake grade --since all --judge q")
    assert (len(graded(lake, "done")), provider.calls) == (5, 0)
    assert "came before the rule" in reason(lake, "old0")
    assert lake.grade(since="2026-12-01").completed == 3
    assert "2 runs" in lake.grade().notes[0]
    lake.delete(run="old1")
    assert "1 run " in lake.grade().notes[0]
    assert lake.grade(since="all").completed == 1
    assert (lake.grade(since="all").notes, provider.calls) == ([], 4)


def test_an_edit_covers_the_runs_after_it_and_regrades_nothing(lake, provider):
    set_up(lake, provider.judge(), runs=1)
    lake.grade()
    add_runs(lake, 1, "before")
    pro = [{"field": "context.tier", "op": "equals", "value": "pro"}]
    set_up(lake, provider.judge(instructions="Be strict."), filters=pro)
    add_runs(lake, 1, "after")
    add_runs(lake, 1, "pro", context={"tier": "pro"})
    assert lake.grade().completed == 2
    assert graded(lake, "q") == {"r0", "before0", "pro0"}
    assert 'context.tier equals "pro"' in reason(lake, "after0")


def test_a_paused_rule_covers_no_run_and_loses_none_that_was_due(lake, provider):
    set_up(lake, provider.judge(), runs=1)
    lake.pause("all")
    add_runs(lake, 1, "during")
    assert lake.grade().completed == 0
    assert "paused" in reason(lake, "r0")
    lake.resume("all")
    add_runs(lake, 1, "after")
    lake.grade()
    assert graded(lake, "q") == {"r0", "after0"}


def test_a_run_is_graded_when_it_completes_and_again_only_if_what_a_judge_saw_changed(lake, provider):
    set_up(lake, provider.judge())
    run = {"run_id": "r", "agent": "billing", "started_at": "2026-12-01T12:00:00Z", "input": "Why?"}
    states = [{"status": "running"}, {"output": "A."}, {"output": "A.", "version": "v2"}, {"output": "B."}]
    counts = []
    for state in states:
        lake.ingest(pl.DataFrame([run | state]))
        counts.append(lake.grade().completed)
    assert counts == [0, 1, 0, 1]
    assert len(lake.sql("from verdicts")) == 1


CONTEXTS = {
    "ops": {"team": "ops", "seats": 3, "tags": ["a", "bc"], "app": {"on": True}},
    "blank": {"team": "", "seats": "3.0", "tags": [], "app.on": "TRUE"},
    "null": {"team": None, "seats": 2**60 + 1, "it's": "x'; --"},
    "none": {},
}


@pytest.mark.parametrize(
    ("field", "op", "value", "expected"),
    [
        ("context.team", "contains", "", {"ops", "blank"}),
        ("context.team", "equals", "ops", {"ops"}),
        ("context.team", "not_equals", "ops", {"blank", "null", "none"}),
        ("context.team", "exists", None, {"ops"}),
        ("context.seats", "equals", 3, {"ops", "blank"}),
        ("context.seats", "equals", 2**60, set()),
        ("context.tags", "contains", "b", set()),
        ("context.tags", "contains", "bc", {"ops"}),
        ("context.app.on", "equals", True, {"ops", "blank"}),
        ("context.it's", "equals", "x'; --", {"null"}),
        ("input.topic", "not_equals", "x", set(CONTEXTS)),
    ],
)
def test_the_job_its_preview_and_why_pick_the_same_runs(lake, field, op, value, expected):
    filters = [{"field": field, "op": op, "value": value}]
    set_up(lake, DONE, filters=filters)
    store_runs(lake, [a_run(run_id=name, context=context) for name, context in CONTEXTS.items()])
    assert {name for name in CONTEXTS if reason(lake, name).startswith("due")} == expected
    assert lake.estimate_rule(a_rule("done", filters=filters)).sampled_runs == len(expected)
    assert sum(each.gradings for each in lake.grade(dry_run=True).estimate) == len(expected)
    lake.grade()
    assert graded(lake, "done") == expected


def test_only_completed_runs_outside_campaigns_match_unless_a_filter_names_the_status(lake):
    failures = a_rule("failures", name="f", filters=[{"field": "status", "op": "equals", "value": "failed"}])
    lake.apply({"judges": [DONE, DONE | {"name": "failures"}], "rules": [a_rule("done"), failures]})
    store_runs(lake, [a_run(run_id="ok"), a_run(run_id="bad", status="failed"), a_run(campaign_id="c")])
    lake.grade()
    assert (graded(lake, "done"), graded(lake, "failures")) == ({"ok"}, {"bad"})


def test_a_run_that_two_rules_give_to_a_judge_is_graded_once_with_both_instructions(lake, provider):
    rules = [a_rule("q", name=name, instructions=f"Mind {name}.") for name in ("amounts", "dates")]
    lake.apply({"judges": [provider.judge()], "rules": rules})
    add_runs(lake, 1)
    lake.grade()
    (request,) = provider.requests
    assert "Mind amounts.\nMind dates." in prompt_of(request)


def test_a_picked_run_joins_a_trend_only_once_a_rule_samples_it(lake, provider):
    set_up(lake, provider.judge(), runs=1, trigger="manual", agents="billing")
    add_runs(lake, 1, "other", agent="search")
    assert lake.grade().completed == 0
    with pytest.raises(VerdictlakeError, match='No rule gives the agent "search" to the judge "q"'):
        lake.grade(run="other0", judge="q")
    assert lake.grade(run="r0", judge="q").completed == 1
    assert (column(lake, "select is_picked from verdicts"), len(lake.sql("from trend_verdicts"))) == (
        [True],
        0,
    )
    set_up(lake, provider.judge(), agents="billing")
    lake.grade(since="all")
    assert (len(lake.sql("from trend_verdicts")), provider.calls) == (1, 1)


def test_a_regrade_replaces_a_verdict_unless_it_fails(lake, provider):
    add_runs(lake, 1, "earlier")
    set_up(lake, provider.judge(), runs=2)
    lake.grade()
    provider.script = lambda request: "Prose." if "r0?" in prompt_of(request) else marks(request, 0.4)
    result = lake.grade(regrade=True)
    assert (result.completed, result.failed) == (1, 1)
    assert column(lake, "select score from trend_verdicts order by run_id") == [1.0, 0.4]
    provider.script = None
    assert lake.grade(regrade=True).completed == 1  # It carries on, and does not pay for r1 again.
    assert lake.grade().completed == 0
    assert lake.grade(regrade=True).completed == 2


def test_a_job_with_nothing_due_writes_nothing(lake, provider):
    set_up(lake, provider.judge(), DONE, runs=3)
    lake.grade()
    lake.grade()
    before = lake.store.snapshot().commit.number
    assert lake.grade().is_clean
    assert lake.store.snapshot().commit.number == before


def test_a_run_with_no_content_does_not_apply_and_costs_no_call(lake, provider):
    set_up(lake, provider.judge(), DONE, {"name": "time", "builtin": "duration"})
    add_runs(lake, 1, input=None, output=None, duration_ms=5)
    lake.grade()
    outcomes = column(lake, "select outcome from verdicts order by judge")
    assert (outcomes, provider.calls) == (["not_applicable", "not_applicable", "measured"], 0)


def test_consistency_compares_answers_to_the_same_request(lake):
    set_up(lake, {"name": "same", "builtin": "consistency"})
    add_runs(lake, 30, input="Total?", output="It is 5.")
    add_runs(lake, 1, "alone")
    lake.grade()
    assert column(lake, "select score from verdicts order by run_id") == [None] + [1.0] * 30


def test_trying_a_judge_counts_its_cost_and_stores_no_verdict(lake, provider):
    add_runs(lake, 8)
    provider.script = lambda request: Reply(marks(request, correct=4))
    trial = lake.try_judge(provider.judge(price=PRICE))
    assert trial.verdicts["score"].to_list() == [0.6] * 5
    assert trial.cost_usd == pytest.approx(0.05) == lake.spend(by=())["cost_usd"].item()
    assert lake.try_judge(DONE, ["r3", "r1"]).verdicts["run_id"].to_list() == ["r3", "r1"]
    assert lake.sql("from gradings").is_empty()
    assert lake.sql("from verdicts").is_empty()


def test_looking_at_the_runs_in_parts_finds_each_once(lake, monkeypatch):
    monkeypatch.setattr("pipelines.grading.plan._GRADINGS_PER_PART", 10)
    store_runs(lake, [a_run() for _ in range(50)])
    lake.apply({"judges": [{"name": "done", "builtin": "completion"}], "rules": [a_rule("done")]})
    assert [lake.grade().completed, lake.grade(since="all").completed] == [50, 0]
