from datetime import date

import pytest

from tests.support.rows import add_verdicts

EARLIER, MONDAY, TUESDAY = "2026-11-22T12:00:00Z", "2026-11-30T12:00:00Z", "2026-12-01T12:00:00Z"


def noted(lake):
    view = lake.slice("7d", "2026-12-02")
    return view.movers()["note"].item(), view.changes_by_day()["day"].to_list()


def test_a_mover_says_that_its_judge_changed_version(lake):
    for at, version in [(EARLIER, "a"), (MONDAY, "a"), (TUESDAY, "b")]:
        add_verdicts(lake, [1.0], at=at, judge_version=version)
    assert noted(lake) == ('The judge "q" changed version on 2026-12-01.', [date(2026, 12, 1)])


def test_a_mover_says_that_another_judge_joined(lake):
    for at, judge in [(EARLIER, "q"), (MONDAY, "q"), (TUESDAY, "strict")]:
        add_verdicts(lake, [1.0], at=at, judge=judge)
    note, days = noted(lake)
    assert '"strict" gave 50% of the scores, and 0% before' in note
    assert days == [date(2026, 12, 1)]


def test_chance_differences_in_volume_are_no_change_of_mix(lake):
    for at, judge, count in [(EARLIER, "q", 3), (EARLIER, "r", 2), (MONDAY, "q", 2), (MONDAY, "r", 4)]:
        add_verdicts(lake, [1.0] * count, at=at, judge=judge)
    assert noted(lake) == (None, [])


@pytest.mark.parametrize(
    ("edit", "is_noted"),
    [
        ({"filters": [{"field": "context.tier", "op": "exists"}]}, True),
        ({"instructions": "Be strict."}, True),
        ({"sample_percent": 50}, False),
    ],
)
def test_a_mover_says_that_its_rule_now_selects_or_asks_otherwise(lake, edit, is_noted):
    rule = {"name": "everyday", "agents": ["billing"], "judges": ["q"]}
    lake.apply({"judges": [{"name": "q", "builtin": "completion"}], "rules": [rule]})
    add_verdicts(lake, [1.0], at=EARLIER)
    add_verdicts(lake, [1.0], at=MONDAY)
    lake.apply({"rules": [rule | edit]})
    add_verdicts(lake, [1.0], at=TUESDAY)
    note = 'The filters or instructions of the rule "everyday" changed on 2026-12-01.'
    assert noted(lake) == ((note, [date(2026, 12, 1)]) if is_noted else (None, []))
