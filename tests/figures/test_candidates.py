import json

import pytest

from tests.support.provider import Provider, pair_marks, prompt_of
from tests.support.rows import a_run, a_verdict, add_verdicts, store_runs, store_verdicts


def december(lake, **filters):
    return lake.slice("7d", "2026-12-02", **filters)


def only(frame):
    (row,) = frame.to_dicts()
    return row


def add_pairs(lake, scores, **fields):
    """Store a production run and a candidate's for each request, each graded alone."""
    graded = [
        (a_run(arm=arm, pair_id=f"p{number}", **facts), score)
        for number, pair in enumerate(scores)
        for arm, score, facts in [
            ("production", pair[0], {"cost_usd": 0.04, "duration_ms": 1000}),
            ("small", pair[1], {"cost_usd": 0.01, "duration_ms": 1500}),
        ]
    ]
    store_runs(lake, [run for run, _ in graded])
    store_verdicts(lake, [a_verdict(run, score, **fields) for run, score in graded])


def grade_head_to_head(lake, answers, script):
    """`answers` holds a request, production's answer and the candidate's."""
    with Provider(script) as provider:
        rule = {"name": "r", "agents": "*", "judges": "q", "mode": "pair", "sample_percent": 100}
        lake.apply({"judges": [provider.judge()], "rules": [rule]})
        store_runs(
            lake,
            [
                a_run(arm=arm, pair_id=f"p{number}", input=request, output=answer)
                for number, (request, *both) in enumerate(answers)
                for arm, answer in zip(("production", "small"), both, strict=True)
            ],
        )
        assert lake.grade().completed == len(answers)
    return only(december(lake).candidates())


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test")


def test_pairing_shows_a_small_steady_loss_among_uneven_requests(lake, cli):
    add_pairs(lake, [(0.9, 0.8), (0.2, 0.1)] * 15 + [(0.5, 0.5), (0.5, 0.6), (1.0, "failed")])
    store_runs(lake, [a_run(cost_usd=9.0, duration_ms=9e4)])
    row = only(december(lake).candidates())
    expected = {"method": "paired", "conclusion": "worse", "wins": 1, "ties": 1, "losses": 30, "failed": 1}
    assert row.items() >= expected.items()
    assert row["difference"] == pytest.approx(-2.9 / 32)
    assert row["difference_low"] < row["difference"] < row["difference_high"] < 0
    arm = only(december(lake).arms())
    assert (arm["cost_change"], arm["duration_change"]) == (pytest.approx(-0.75), 0.5)

    printed = cli("candidates", "--end", "2026-12-02").stdout
    assert "paired: 1 won, 1 tied, 30 lost" in printed
    assert "$0.0100 (-75%), against $0.0400 in production" in printed
    assert json.loads(cli("candidates", "--end", "2026-12-02", "--json").stdout)["candidates"] == [row]


def test_a_few_wins_settle_nothing(lake):
    add_pairs(lake, [(0.0, 1.0)] * 4)
    assert only(december(lake).candidates())["conclusion"] == "cannot tell yet"


def test_an_unpaired_arm_meets_production_on_its_own_days_and_judge(lake):
    add_verdicts(lake, [1.0] * 200, at="2026-11-27T12:00:00Z")
    add_verdicts(lake, [1.0] * 200, judge="lenient")
    add_verdicts(lake, [1.0, 0.0] * 20, at="2026-12-01T01:00:00Z")
    add_verdicts(lake, [1.0] * 36 + [0.0] * 4, arm="large")
    add_verdicts(lake, [0.0] * 30, arm="large", sample_percent=None, is_picked=True)
    row = only(december(lake).candidates())
    expected = {"method": "unpaired", "conclusion": "better", "n": 40, "production_n": 40, "wins": None}
    assert row.items() >= expected.items()
    assert row["difference"] == pytest.approx(0.4)


def test_an_arm_with_nothing_to_meet_has_no_difference(lake):
    add_verdicts(lake, [1.0] * 9, arm="alone")
    store_runs(lake, [a_run(arm="ungraded", status="failed"), a_run(arm="campaign", campaign_id="c")])
    row = only(december(lake).candidates())
    assert (row["difference"], row["production_mean"], row["conclusion"]) == (None, None, "cannot tell yet")
    assert december(lake).arms().select("arm", "failure_rate").rows() == [("alone", 0), ("ungraded", 1)]
    assert december(lake, agent="other").candidates().is_empty()


def test_a_judge_that_always_prefers_the_first_answer_gives_no_winner(lake):
    answers = [(f"Question {number}", "Yes.", "No.") for number in range(20)]
    row = grade_head_to_head(lake, answers, lambda request: pair_marks(request, a=1.0, b=0.0))
    expected = {"conclusion": "cannot tell yet", "difference": 0, "ties": 20, "flip_rate": 1}
    assert row.items() >= expected.items()
    assert december(lake).tiles()["evals"].item() == 0


def test_replaying_llmbar_gives_the_flip_rate_of_its_file(lake, shared_data):
    pairs = [
        json.loads(line) for line in (shared_data / "labelled/llmbar/llmbar.jsonl").read_text().splitlines()
    ]

    def recorded_verdict(request):
        prompt = prompt_of(request)
        pair = next(pair for pair in pairs if f"({pair['id']}:" in prompt)
        is_swapped = prompt.index(f"({pair['id']}:2)") < prompt.index(f"({pair['id']}:1)")
        first_wins = pair["gpt4_winner_swapped"] == 2 if is_swapped else pair["gpt4_winner"] == 1
        return pair_marks(request, a=float(first_wins), b=float(not first_wins))

    answers = [
        (pair["input"], *(f"({pair['id']}:{side}) {pair[f'output_{side}']}" for side in "12"))
        for pair in pairs
    ]
    row = grade_head_to_head(lake, answers, recorded_verdict)
    winners = ["{gpt4_winner}{gpt4_winner_swapped}".format(**pair) for pair in pairs]
    flips = winners.count("12") + winners.count("21")
    assert (row["wins"], row["ties"], row["losses"]) == (winners.count("22"), flips, winners.count("11"))
    assert row["flip_rate"] == pytest.approx(flips / 419)
    assert row["n"] == 419
