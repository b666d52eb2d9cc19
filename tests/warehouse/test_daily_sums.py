"""The stored sums, against the verdicts that they sum."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from itertools import count

import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

from tests.support.rows import a_run, a_verdict, add_verdicts, store_runs, store_verdicts
from verdictlake import Lake
from warehouse import daily_sums
from warehouse.figures.scan import Scan
from warehouse.figures.window import Window
from warehouse.tables.daily_sums import DAILY_SCORES

END = date(2026, 12, 31)
SUMS = ("cells", "overlaps", "run_counts")


def assert_sums_match_the_verdicts(lake):
    snapshot = lake.store.snapshot()
    assert daily_sums.are_current(snapshot.commit)
    scan = Scan(snapshot, Window(60, END), None, None, None)
    shared = scan.query("figures/shared_rubrics", cells=scan.query_both_windows("figures/cells"))
    for name in SUMS:
        stored = pl.DataFrame(scan.query_both_windows(f"figures/stored/{name}"))
        summed = pl.DataFrame(scan.query_both_windows(f"figures/{name}", shared_rubrics=shared))
        keys = [each for each in stored.columns if each not in ("total", "squares", "products")]
        assert_frame_equal(stored.sort(keys), summed.sort(keys), check_column_order=False)


@pytest.mark.parametrize("seed", range(3))
def test_sums_follow_every_kind_of_write(lake, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(daily_sums, "DAILY_SCORES", replace(DAILY_SCORES, row_group_rows=16))
    monkeypatch.setattr("warehouse.change._FEW_FILES", 2 * seed)  # So that tables' logs are read too.
    rng, ids = random.Random(seed), [f"r{number}" for number in range(60)]

    def log(run_ids):
        path = tmp_path / f"{rng.random()}.jsonl"
        times = (datetime(2026, 12, 31, tzinfo=UTC) - timedelta(rng.uniform(0, 90)) for _ in run_ids)
        rows = [
            {
                "run_id": run_id,
                "agent": f"agent-{int(run_id[1:]) % 2}",
                "input": "Why?",
                "started_at": str(at),
            }
            | {"arm": rng.choice(["production"] * 4 + ["candidate"]), "output": str(rng.random())}
            for run_id, at in zip(run_ids, times, strict=True)
        ]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        lake.ingest(path)

    def grade():
        verdicts = [
            a_verdict(
                a_run(run_id=run_id),
                rng.choice([rng.random(), rng.random(), "failed", "not_applicable"]),
                judge=judge,
                sample_percent=rng.choice([10, 100, None]),
            )
            for run_id in rng.sample(ids, rng.choice([1, 40]))
            for judge in rng.sample(["q", "second", "third"], 2)
        ]
        store_verdicts(lake, verdicts)

    def move():
        log(rng.sample(ids, 5))

    def delete():
        lake.delete(run=ids.pop(rng.randrange(len(ids))))

    log(ids)
    for step in [grade, grade, *rng.sample([grade, move, delete, lake.compact] * 2, 8)]:
        step()
        assert_sums_match_the_verdicts(lake)


def test_importing_a_corrected_score_again_leaves_it_standing(lake, monkeypatch):
    """An export that is corrected and imported ties in time with the rest of its grading."""
    firsts = count(1_000, -100)  # Ids start anywhere, so a later write may have the lower ones.
    monkeypatch.setattr(
        "warehouse.verdicts.new_row_ids", lambda size: pa.arange(first := next(firsts), first + size)
    )
    (run,) = store_runs(lake, [a_run()])
    store_verdicts(lake, [a_verdict(run, 0.25, rubric=name, grading_id="g") for name in ("a", "b")])
    corrected = lake.sql(
        "select run_id, judge, rubric, graded_at, 1.0 as score from verdicts where rubric = 'a'"
    )
    for _ in range(2):
        lake.import_scores(corrected)
        assert lake.sql("select rubric, score from verdicts order by rubric").rows() == [
            ("a", 1),
            ("b", 0.25),
        ]
        assert_sums_match_the_verdicts(lake)


def test_deleting_every_run_leaves_no_figure(lake):
    add_verdicts(lake, [0.5, 1.0])
    lake.delete(before="2027-01-01")
    assert lake.slice("90d", END).tiles().select("evals", "verdicts").row(0) == (0, 0)
    assert lake.slice("90d", END).daily().is_empty()


def test_writers_at_once_lose_nothing_from_one_days_sums(lake):
    runs = store_runs(lake, [a_run() for _ in range(6)])
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda run: store_verdicts(Lake(lake.path), [a_verdict(run, 0.5)]), runs))
    assert lake.slice("90d", END).daily()["n"].to_list() == [6]


def test_a_figure_of_utc_days_reads_no_verdict_and_no_run(lake):
    add_verdicts(lake, [0.5, 1.0])
    view = lake.slice("90d", END)
    assert (view.tiles()["evals"].item(), view.daily()["mean"].item()) == (2, 0.75)
    assert not {"verdicts", "runs"} & view._snapshot.tables_read


def test_a_lake_without_sums_is_read_whole_and_gets_them_at_its_next_verdict(lake, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(daily_sums, "refresh", lambda _: None)
        add_verdicts(lake, [0.5, 1.0], at="2026-11-20T12:00:00Z")
    assert lake.slice("90d", END).daily()["mean"].to_list() == [0.75]
    add_verdicts(lake, [0.25])
    assert lake.slice("90d", END).daily()["mean"].to_list() == [0.75, 0.25]
    assert_sums_match_the_verdicts(lake)


def test_a_lake_of_candidates_alone_has_no_sums_and_compacts(lake):
    add_verdicts(lake, [0.5], arm="candidate")
    lake.compact()
    assert lake.slice("90d", END).tiles()["evals"].item() == 0


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00Z", "1969-12-31T23:00:00Z", "9999-12-31T12:00:00Z"])
def test_a_run_at_the_edge_of_time_harms_no_figure(lake, at):
    add_verdicts(lake, [0.5], at=at)
    add_verdicts(lake, [0.5])
    days = [date(1969, 12, 31)] * at.startswith("1969") + [date(2026, 12, 1)]
    assert lake.slice("36500d", END).daily()["day"].to_list() == days
