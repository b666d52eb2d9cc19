"""The runs start on Wednesday 16 December 2026."""

import time

import pytest

from tests.support.graded import call, finding, run_of, score


def judged(question, args, **expected):
    return score("temporal", run_of("Done.", call(args=args), input=question, **expected))


@pytest.mark.parametrize(
    ("question", "args"),
    [
        ("Sales last week?", {"start": "2026-12-07", "end": "2026-12-13"}),
        ("Sales last week?", {"from": "2026-12-06", "to": "2026-12-12"}),
        ("Sales last week?", {"startDate": "2026-12-09", "endDate": "2026-12-16"}),
        ("Sales last week?", {"since": "2026-12-07T00:00:00Z", "until": "2026-12-13T23:59:59Z"}),
        ("Sales last week?", {"range": "7d"}),
        ("Sales last week?", {"days": 7}),
        ("Sales last week?", {"sql": "select 1 where day between '2026-12-07' and '2026-12-13'"}),
        ("Errors in the past two hours?", {"start": "now-2h"}),
        ("Errors yesterday?", {"date": "2026-12-15"}),
        ("Sales in November?", {"month": "2026-11"}),
        ("Sales in Q3 2026?", {"start": "2026-07-01", "end": "2026-09-30"}),
        ("Sales between December 1 and December 5?", {"range": ["2026-12-01", "2026-12-05"]}),
        ("Sales this month?", {"start": "2026-12-01"}),
    ],
)
def test_words_and_explicit_dates_for_one_period_agree(question, args):
    assert judged(question, args) == 1


def test_a_narrow_range_earns_the_share_that_it_covers():
    assert judged("Sales in November?", {"start": "2026-11-01", "end": "2026-11-15"}) == 0.5


def test_a_range_as_wide_but_elsewhere_earns_nothing():
    assert judged("Sales last week?", {"start": "2026-10-05", "end": "2026-10-11"}) == 0


def test_a_far_wider_range_earns_half():
    assert judged("Sales last week?", {"days": 365}) == 0.5


def test_it_does_not_apply_without_a_period_or_when_the_tools_take_none():
    assert judged("What is my balance?", {"days": 7}) is None
    assert judged("Sales last week?", {"shop": 7}) is None


def test_a_stated_range_must_be_sent():
    assert judged("How are sales?", {"shop": 7}, time_range="last week") == 0
    with pytest.raises(ValueError, match="time_range"):
        finding("temporal", run_of("Done.", call(), time_range="whenever"))


def test_dates_are_not_read_in_the_hosts_zone(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        found = judged("Errors yesterday?", {"start": "2026-12-15", "end": "2026-12-15"})
    time.tzset()
    assert found == 1
