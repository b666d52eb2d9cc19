from msgspec.structs import replace

from pipelines.run import Step
from tests.support.grading import column, set_up
from tests.support.provider import pair_marks, prompt_of
from tests.support.rows import a_run, store_runs


def side(arm, pair_id, output, **fields):
    model = f"model-{len(arm)}x"
    telling = {"model": model, "version": f"v-{arm}", "context": {"tier": "pro", "bucket": arm}}
    steps = [Step("llm", f"chat {model}", output=f"I am {model}.", model=model)]
    return a_run(
        run_id=f"{arm}-{pair_id}", arm=arm, pair_id=pair_id, output=output, steps=steps, **telling | fields
    )


def prefers_good(request):
    first, second = prompt_of(request).split("Run B:")
    return pair_marks(request, float("Good." in first), float("Good." in second))


def test_a_pair_is_judged_blind_in_both_orders_and_enters_no_trend(lake, provider):
    provider.script = prefers_good
    set_up(lake, provider.judge(), mode="pair")
    for pair_id, (candidate, production) in enumerate(
        [("Good.", "Bad."), ("Bad.", "Good."), ("Good.", "Good. ")]
    ):
        store_runs(
            lake, [side("cheaper", str(pair_id), candidate), side("production", str(pair_id), production)]
        )
    lake.grade()
    rows = lake.sql("select preference, difference, is_flipped from pair_verdicts order by run_id").rows()
    assert rows == [("win", 1, False), ("loss", -1, False), ("tie", 0, False)]
    assert provider.calls == 6
    for request in provider.requests:
        assert not any(word in prompt_of(request) for word in ("cheaper", "production", "model-", "v-"))
        assert '"tier":"pro"' in prompt_of(request)
    assert lake.sql("from production_verdicts").is_empty()


def test_a_judge_that_always_prefers_the_first_gives_a_flipped_tie(lake, provider):
    provider.script = lambda request: pair_marks(request, 1.0, 0.2)
    set_up(lake, provider.judge(), mode="pair")
    store_runs(lake, [side("cheaper", "p", "One."), side("production", "p", "Two.")])
    lake.grade()
    assert lake.sql("select preference, difference, is_flipped from pair_verdicts").rows() == [
        ("tie", 0, True)
    ]


def test_a_pair_is_graded_once_both_runs_are_there(lake):
    set_up(lake, {"name": "strings", "builtin": "string_content"}, mode="pair")
    expected = {"strings": ["Linux"]}
    store_runs(lake, [side("cheaper", "p", "Windows.", expected=expected)])
    assert lake.grade().completed == 0
    assert "no completed production run" in lake.why("cheaper-p")["reason"].item()
    store_runs(lake, [side("production", "p", "Linux.", expected=expected)])
    assert [lake.grade().completed, lake.grade().completed] == [1, 0]
    assert lake.grade(run="cheaper-p").completed == 1
    assert column(lake, "select preference from pair_verdicts") == ["loss"]


def test_a_run_whose_partner_was_deleted_is_compared_with_the_one_that_is_left(lake, provider):
    provider.script = prefers_good
    set_up(lake, provider.judge(), mode="pair")
    partners = [replace(side("production", "p", "Bad."), run_id=name) for name in ("one", "two")]
    store_runs(lake, [side("cheaper", "p", "Good."), *partners])
    lake.grade()
    (first,) = column(lake, "select paired_run_id from gradings")
    lake.delete(run=first)
    lake.grade()
    assert column(lake, "select paired_run_id from gradings") == list({"one", "two"} - {first})
