from hashlib import md5

from tests.support.grading import add_runs, column, set_up


def test_the_sample_does_not_depend_on_the_release_of_duckdb(lake):
    """Were the draw to change, a backfill would grade, and pay for, a second sample."""
    set_up(lake, {"name": "done", "builtin": "completion"}, sample_percent=25)
    add_runs(lake, 100)
    lake.grade()
    ids = column(lake, "select run_id from runs")
    drawn = {
        each for each in ids if int.from_bytes(md5(each.encode()).digest()[8:], "little") % 10**6 < 250_000
    }
    assert set(column(lake, "select run_id from verdicts")) == drawn != set()
