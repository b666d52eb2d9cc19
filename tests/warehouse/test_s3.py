import subprocess
import sys

import polars as pl
import pytest

import verdictlake
from tests.support import s3
from tests.support.paths import ROOT
from tests.support.rows import add_verdicts
from warehouse.errors import StorageError
from warehouse.tables.runs import REPLACED_RUNS

pytestmark = pytest.mark.xdist_group("s3")


def scores(lake):
    return verdictlake.Lake(lake.path).sql("select score from verdicts order by score")["score"].to_list()


def read_by_polars(lake, table):
    access = {name: value for name, value in lake.store.location.delta_options.items() if "aws_" in name}
    return pl.read_delta(f"{lake.path}/{table}", storage_options=access)


def test_a_lake_on_s3_is_written_queried_compacted_and_open_to_polars(s3_lake):
    with pytest.raises(verdictlake.VerdictlakeError, match="There is no lake at s3://"):
        scores(s3_lake)
    for tenths in range(10):
        add_verdicts(s3_lake, [tenths / 10])
    assert s3_lake.compact(grace=False).files_removed > 0
    assert scores(s3_lake) == [tenths / 10 for tenths in range(10)]
    assert len(read_by_polars(s3_lake, "verdicts")) == 10


def test_credentials_and_endpoint_may_come_from_a_profile(s3_lake, s3_proxy, tmp_path, monkeypatch):
    settings = s3.aws_settings(s3_proxy.server_port)
    (tmp_path / "config").write_text(
        f"[profile team]\nregion = us-east-1\nendpoint_url = {settings['AWS_ENDPOINT_URL']}\n"
        f"aws_access_key_id = {s3.KEY}\naws_secret_access_key = {s3.SECRET}\n"
    )
    for name in settings.keys() - {"AWS_EC2_METADATA_DISABLED"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "team")
    for score in (0.0, 1.0):
        add_verdicts(s3_lake, [score])
    assert scores(s3_lake) == [0.0, 1.0]


def test_a_wrong_key_is_a_sentence(s3_lake, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(StorageError, match="Cannot read the lake at s3://"):
        scores(s3_lake)


def test_writers_that_share_no_disk_lose_no_commit(s3_lake):
    script = """
import sys
from warehouse.store import Store
from warehouse.tables.runs import REPLACED_RUNS
def count_up(change):
    change.append(REPLACED_RUNS, change.snapshot.sql("select count(*) as row_id from stored_replaced_runs"))
store = Store(sys.argv[1])
for _ in range(10):
    store.write(count_up)
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, s3_lake.path], cwd=ROOT) for _ in range(2)]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert sorted(s3_lake.sql("from stored_replaced_runs")["row_id"]) == list(range(20))


def test_a_store_that_ignores_conditional_writes_is_refused(s3_lake, s3_proxy):
    def overwrite_anyway(method, path, forward):
        status, headers, body = forward()
        return (200, {"ETag": '"1"'}, b"") if status == 412 else (status, headers, body)

    s3_proxy.meddle = overwrite_anyway
    for _ in range(2):  # The second time, the marker is there already.
        with pytest.raises(verdictlake.VerdictlakeError, match="ignores conditional writes"):
            add_verdicts(verdictlake.Lake(s3_lake.path), [1.0])
    assert scores(s3_lake) == []


def test_a_commit_whose_answer_is_lost_happens_once(s3_lake, s3_proxy):
    answered = set()

    def lose_each_first_answer(method, path, forward):
        reply = forward()
        is_first = method == "PUT" and path not in answered
        answered.add(path)
        return (503, {}, b"") if is_first and "verdictlake.json" not in path else reply

    s3_proxy.meddle = lose_each_first_answer
    for row_id in range(2):
        s3_lake.store.write(lambda change, row_id=row_id: change.append(REPLACED_RUNS, [{"row_id": row_id}]))
    assert sorted(s3_lake.sql("from stored_replaced_runs")["row_id"]) == [0, 1]


@pytest.mark.parametrize("writes_allowed", range(6))
def test_an_outage_at_any_step_leaves_a_write_whole_or_absent(s3_lake, s3_proxy, writes_allowed):
    add_verdicts(s3_lake, [0.0])
    allowed = iter(range(writes_allowed))

    def go_down(method, path, forward):
        return (403, {}, b"") if method == "PUT" and next(allowed, None) is None else forward()

    s3_proxy.meddle = go_down
    try:
        add_verdicts(s3_lake, [0.5])
        expected = [0.0, 0.5, 1.0]
    except StorageError:
        expected = [0.0, 1.0]
    s3_proxy.meddle = lambda method, path, forward: forward()
    add_verdicts(verdictlake.Lake(s3_lake.path), [1.0])
    assert scores(s3_lake) == expected


def test_a_commit_that_meets_a_write_under_way_is_asked_for_again(s3_lake, s3_proxy):
    conflicts = [(409, {}, b"<Error><Code>ConditionalRequestConflict</Code></Error>")] * 2

    def conflict(method, path, forward):
        return conflicts.pop() if method == "PUT" and "_commits" in path and conflicts else forward()

    s3_proxy.meddle = conflict
    add_verdicts(s3_lake, [0.5])
    assert (scores(s3_lake), conflicts) == ([0.5], [])


@pytest.mark.parametrize("part", ["_commits", "_delta_log"])
def test_requests_are_retried_for_a_time_not_ten_times(s3_lake, s3_proxy, monkeypatch, part):
    monkeypatch.setattr("warehouse.change._FEW_FILES", 0)
    monkeypatch.setattr("warehouse.s3._LONGEST_PAUSE_MS", 100)
    failures = [(503, {}, b"")] * 12
    s3_proxy.meddle = lambda method, path, forward: (
        failures.pop() if method == "PUT" and part in path and failures else forward()
    )
    s3_lake.store.write(lambda change: change.append(REPLACED_RUNS, [{"row_id": 1}]))
    assert len(read_by_polars(s3_lake, "replaced_runs")) == 1


@pytest.mark.parametrize("part", ["part-", "_delta_log"])
def test_a_read_that_is_denied_names_its_cause(s3_lake, s3_proxy, monkeypatch, part):
    monkeypatch.setattr("warehouse.change._FEW_FILES", 0)
    add_verdicts(s3_lake, [0.5])
    s3_proxy.meddle = lambda method, path, forward: (403, {}, b"") if part in path else forward()
    with pytest.raises(StorageError, match=r"\ACannot read the lake at s3://.*403 Forbidden.*\n.*again\.\Z"):
        verdictlake.Lake(s3_lake.path).sql("from runs")


@pytest.mark.parametrize(
    "address", ["lakes/a#b", "lakes/a?b", "lakes/x[1]", "lakes/a%20b", "lakes/a/..", "a b/c"]
)
def test_an_address_that_would_be_misread_is_refused(s3_proxy, address):
    with pytest.raises(verdictlake.VerdictlakeError, match=r"prefix cannot hold|names no bucket"):
        add_verdicts(verdictlake.Lake(f"s3://{address}"), [0.5])
    assert s3_proxy.seen == []


def test_a_private_endpoint_at_amazon_is_kept(s3_lake, monkeypatch):
    """No request is made."""
    endpoint = "https://bucket.vpce-1a2b.s3.us-east-1.vpce.amazonaws.com"
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    assert s3_lake.store.location.delta_options["aws_endpoint"] == endpoint


def test_credentials_that_cannot_be_renewed_are_a_sentence(s3_lake, monkeypatch):
    monkeypatch.setenv("AWS_CREDENTIAL_EXPIRATION", "2020-01-01T00:00:00Z")
    with pytest.raises(StorageError, match="cannot renew the AWS credentials"):
        s3_lake.store.logs.open(REPLACED_RUNS)


def test_a_failure_in_the_middle_of_a_figures_query_is_a_sentence(s3_lake, s3_proxy):
    add_verdicts(s3_lake, [0.5])
    s3_proxy.meddle = lambda method, path, forward: (403, {}, b"") if "/part-" in path else forward()
    with pytest.raises(StorageError, match="Cannot read the lake at s3://"):
        verdictlake.Lake(s3_lake.path).slice(end="2026-12-31").daily()


def test_a_first_overview_reads_no_delta_log(s3_lake, s3_proxy):
    for _ in range(3):
        add_verdicts(s3_lake, [0.5])
    s3_proxy.seen.clear()
    view = verdictlake.Lake(s3_lake.path).slice(end="2026-12-30")
    assert (view.tiles()["evals"].item(), view.evaluators()["n"].item()) == (3, 3)
    assert [path for _, path, *_ in s3_proxy.seen if "_delta_log" in path] == []
