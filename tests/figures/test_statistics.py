"""The quick form of `benchmarks/statistics.py`."""

import numpy as np
import pytest

from benchmarks import statistics
from benchmarks.simulated import GRADED, KINDS
from tests.support.rows import a_run, a_verdict, add_verdicts, store_runs, store_verdicts

every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def interval(lake):
    return lake.slice(end="2026-12-02").rubrics().select("low", "high").row(0)


@every_kind
def test_an_interval_covers_the_truth_and_is_not_needlessly_wide(rng, kind):
    assert statistics.interval_coverage(rng, kind, 10, 5000) >= 0.93
    assert 0.93 <= statistics.interval_coverage(rng, kind, 100, 5000) <= 0.98


def test_ten_perfect_scores_leave_doubt(lake):
    add_verdicts(lake, [1.0] * 10)
    low, high = interval(lake)
    assert 0.7 < low < 0.9
    assert high == 1


def test_a_second_judge_that_repeats_the_first_adds_no_certainty(lake):
    scores = [1.0, 0.0, 0.5, 1.0] * 5
    runs = add_verdicts(lake, scores)
    alone = interval(lake)
    store_verdicts(
        lake, [a_verdict(run, score, judge="echo") for run, score in zip(runs, scores, strict=True)]
    )
    assert interval(lake) == pytest.approx(alone)
    assert lake.slice(end="2026-12-02").daily().select("low", "high").row(0) == pytest.approx(alone)
    add_verdicts(lake, scores, judge="of-other-runs")
    assert interval(lake)[0] > alone[0] + 0.03


def test_weighted_scores_are_worth_fewer(lake):
    add_verdicts(lake, [1.0, 0.0] * 5, sample_percent=1)
    alone = interval(lake)
    add_verdicts(lake, [1.0, 0.0] * 20, sample_percent=100)
    assert interval(lake) == pytest.approx(alone, abs=0.02)


@every_kind
def test_unchanged_lakes_seldom_have_a_mover(rng, kind):
    found = statistics.movers_found(rng, kind, 400)
    assert found.false_lakes <= 0.05
    assert kind is not GRADED or found.drops >= 0.8


def test_many_movers_raise_the_bar_for_each(lake):
    add_verdicts(lake, [1.0] * 45 + [0.0] * 5, at="2026-10-20T12:00:00Z")
    add_verdicts(lake, [1.0] * 36 + [0.0] * 14)
    assert lake.slice(end="2026-12-02").movers()["is_significant"].any()
    runs = store_runs(
        lake, [a_run(at, agent="steady") for at in ["2026-10-20", "2026-12-01"] for _ in range(50)]
    )
    store_verdicts(
        lake,
        [
            a_verdict(run, n % 2, rubric=f"r{r}", grading_id=run.run_id)
            for n, run in enumerate(runs)
            for r in range(20)
        ],
    )
    assert not lake.slice(end="2026-12-02").movers()["is_significant"].any()


@every_kind
def test_the_drop_that_a_rate_promises_is_found(rng, kind):
    _, found = statistics.promised_drops_found(rng, kind, 100, 200)
    assert 0.75 <= found <= 0.95


def test_a_higher_rate_detects_a_smaller_drop(lake):
    lake.store.create()
    assert "no runs yet" in lake.detectable_drop(["*"], ["q"], 10).sentence
    for day in range(1, 8):
        add_verdicts(lake, [1.0] * 49 + [0.0], at=f"2026-12-0{day}T12:00:00Z")
    full, tenth, tiny = (lake.detectable_drop(["billing"], ["q"], rate) for rate in (100, 10, 1))
    assert (full.verdicts_per_week, full.drop, tenth.drop, tiny.drop) == (350, 0.04, 0.21, None)
    assert "about 350 runs a week" in full.sentence
    assert lake.detectable_drop(["billing"], ["q"], 100, runs_per_week=35).drop == tenth.drop
    assert "assumes that 80%" in lake.detectable_drop(["*"], ["new"], 100).sentence


@pytest.mark.parametrize(("kind", "story"), list(zip(KINDS * 2, statistics.CAUSES, strict=True))[:5])
def test_a_planted_cause_is_named_first_and_a_uniform_drop_has_none(rng, lake, kind, story):
    assert statistics.explained_rightly(rng, kind, story, lake, lakes=4) >= 0.75


@every_kind
def test_equal_arms_seldom_have_a_winner(rng, kind):
    paired, unpaired, paired_winner, unpaired_winner = statistics.differences_covered(rng, kind, 50, 1000)
    assert min(paired, unpaired) >= 0.93
    assert max(paired_winner, unpaired_winner) <= 0.07


@every_kind
def test_the_estimate_of_peoples_score_and_kappa_cover_the_truth(rng, kind):
    found = statistics.estimates_covered(rng, kind, 60, populations=40)
    assert found.coverage >= 0.93
    assert found.width < found.width_alone
    assert statistics.kappa_coverage(rng, kind, 60, 150) >= 0.9
