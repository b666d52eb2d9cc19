import pytest

from pipelines.run import Step
from tests.support.graded import call, finding, run_of, score, user


def with_args(sent, expected, **options):
    run = run_of("Done.", call("find", sent), tool_calls=[{"name": "find", "args": expected}])
    return score("tool_args", run, **options)


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ({"b": 2, "a": 1}, {"a": 1, "b": 2}),
        ('{"a": 1}', {"a": 1}),
        ({"id": "7"}, {"id": 7}),
        ({"amount": "1,204.50"}, {"amount": 1204.5}),
        ({"paid": "True"}, {"paid": True}),
        ({"city": " new  york"}, {"city": "New York"}),
        ({"ids": [2, 1]}, {"ids": [1, 2]}),
        ({"ids": [7]}, {"ids": 7}),
        ({"expression": "(350 - 122) * 2 + 4 * 2"}, {"expression": "2 * ((350 - 122) + 4)"}),
        ({"id": 7, "limit": 50}, {"id": 7}),
        ({"at": "2026-12-01T10:30:00+01:00"}, {"at": "2026-12-01T09:30:00Z"}),
        ({"start": "2026-12-07", "end": "2026-12-13"}, {"period": "last week"}),
        ({"period": "last_week"}, {"start": "2026-12-07", "end": "2026-12-13"}),
        (
            {"summary": "Wants a refund."},
            {"summary": "The user asks for a refund of the insurance on this booking."},
        ),
    ],
)
def test_arguments_agree_in_another_order_type_or_spelling(sent, expected):
    assert with_args(sent, expected) == 1


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ({"id": 70}, {"id": 7}),
        ({"zip": "02134"}, {"zip": "2134"}),
        ({"paid": 1}, {"paid": True}),
        ({"ids": [1, 2, 3]}, {"ids": [1, 2]}),
        ({}, {"id": 7}),
        ({"expression": "2 * 3 + 1"}, {"expression": "2 * (3 + 1)"}),
        ({"expression": "9 ** 9 ** 9"}, {"expression": "1 / 0"}),
        ({"phone": "556-1235"}, {"phone": "555-1234"}),
        ({"id": 2**53 + 1}, {"id": 2**53}),
        ({"start": "2026-11-30", "end": "2026-12-06"}, {"period": "last week"}),
    ],
)
def test_arguments_that_mean_something_else_disagree(sent, expected):
    assert with_args(sent, expected) == 0


def test_an_ignored_argument_is_left_out():
    sent, expected = {"id": 7, "trace": "a"}, {"id": 7, "trace": "b"}
    assert (with_args(sent, expected), with_args(sent, expected, ignore=["trace"])) == (0.5, 1)


def test_arguments_do_not_apply_to_a_tool_never_called():
    wanted = [{"name": "find", "args": {"id": 7}}, {"name": "pay", "args": {"id": 7}}]
    assert score("tool_args", run_of("Done.", call("other"), tool_calls=wanted)) is None
    assert score("tool_args", run_of("Done.", call("find", {"id": 7}), tool_calls=wanted)) == 1


def test_each_expected_call_needs_a_call_of_its_own_in_any_order():
    wanted = [{"name": "find", "args": {"id": 1}}, {"name": "find", "args": {"id": 2}}]
    one, two = call("find", {"id": 1}), call("find", {"id": 2})
    assert score("tool_args", run_of("Done.", two, one, tool_calls=wanted)) == 1
    assert score("tool_args", run_of("Done.", two, tool_calls=wanted)) == 0.5


def test_malformed_expected_calls_are_an_error_not_a_score():
    with pytest.raises(ValueError, match=r"expected\.tool_calls"):
        finding("tool_args", run_of(tool_calls="find"))


def test_selection_counts_expected_and_forbidden_tools_and_only_mentions_others():
    steps = call("find"), call("delete"), call("think")
    assert score("tool_selection", run_of("Done.", *steps, tools=["find", "pay"])) == 0.5
    assert score("tool_selection", run_of("Done.", *steps, tools=["find"], forbidden_tools=["delete"])) == 0.5
    assert score("tool_selection", run_of("Done.", *steps)) is None


def test_an_empty_list_of_tools_expects_no_call():
    assert score("tool_selection", run_of("Hello.", tools=[])) == 1
    assert score("tool_selection", run_of("Hello.", call(), tools=[])) == 0


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (Step("agent", "Billing Agent"), 1),
        (call("transfer_to_billing"), 1),
        (call("handoff", {"to": "billing"}), 1),
        (call("transfer_to_billing", error="Nobody is there."), 0),
        (call("transfer_to_shipping"), 0),
        (call("get_billing_address"), 0),
    ],
)
def test_routing_follows_agent_steps_and_handoffs(step, expected):
    assert score("routing", run_of("Done.", step, agent="billing")) == expected


def test_retrieval_looks_in_the_results_not_in_the_answer():
    search = call("search_docs", result=[{"source": "returns.md"}])
    assert score("retrieval", run_of("See fees.md.", search, sources=["returns.md", "fees.md"])) == 0.5
    assert score("retrieval", run_of("See fees.md.", call("pay"), sources=["fees.md"])) is None


@pytest.mark.parametrize(("host", "expected"), [("WEB-1", 1), ("web-10", 0), ("web-1-b", 0)])
def test_an_entity_is_matched_whole(host, expected):
    assert score("entity_resolution", run_of("Done.", call(args={"host": host}), entity="web-1")) == expected


def test_listing_an_entity_and_then_querying_another_does_not_resolve_it():
    steps = call("hosts", result=["web-1", "web-2"]), call("cpu", {"host": "web-2"})
    assert score("entity_resolution", run_of("web-2 is idle.", *steps, entity="web-1")) == 0


def test_later_turns_must_still_query_the_entity():
    first, kept, lost = call(args={"host": "web-1"}), call(args={"host": "web-1"}), call(args={})
    conversation = run_of("Done.", first, user("And memory?"), kept, user("And disk?"), lost, entity="web-1")
    assert score("context_carry_over", conversation) == 0.5
    assert score("context_carry_over", run_of("Done.", first, entity="web-1")) is None


def test_a_repeat_is_the_same_call_with_the_same_result_but_one_retry_is_none():
    same, failed = call(args={"a": 1, "b": 2}, result=1), call(error="Busy.")
    assert score("trajectory", run_of("Done.", same, call(args={"b": 2, "a": 1}, result=1))) == 0.5
    assert score("trajectory", run_of("Done.", call(result="queued"), call(result="ready"))) == 1
    assert score("trajectory", run_of("Done.", failed, failed)) == 1
    assert score("trajectory", run_of("Done.", failed, failed, failed, failed)) == 0.5
