"""Input past a limit is refused, by a process that may use little memory, and the rest is read."""

import json
import os
import random
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from backports import zstd

from benchmarks.harness import run_command
from pipelines.ingest.bookmarks import Bookmarks
from pipelines.ingest.feed import Feed
from pipelines.ingest.options import MAX_NESTING, MAX_RECORD_BYTES, Options
from pipelines.ingest.sources import find_sources
from tests.support.logs import FILES, column, lines, run, write

MEGABYTE = b"a" * 2**20


def nested(depth):
    return f'{{"run_id": "deep{depth}", "input": {"[" * depth}{"]" * depth}}}\n'


def test_nesting_is_read_up_to_the_limit_and_brackets_in_text_do_not_count(lake, tmp_path):
    text = lines([run(1, context={"code": "[" * 1000})])
    (tmp_path / "a.jsonl").write_text(text + "".join(map(nested, [MAX_NESTING, MAX_NESTING + 1, 1_000_000])))
    rejects = lake.ingest(tmp_path / "a.jsonl").rejects
    assert [(each.line, "limit of 200 levels" in each.reason) for each in rejects] == [(3, True), (4, True)]
    assert column(lake, "run_id") == [f"deep{MAX_NESTING}", "r1"]


@pytest.mark.parametrize(
    "text", ["input\n" + "a\n" * 150_000, '{"input": "a"}\n' * 150_000], ids=["CSV", "JSON"]
)
def test_very_short_records_are_not_all_held_at_once(tmp_path, text):
    (tmp_path / "log").write_text(text)
    tasks = Feed(Options(), Bookmarks([])).tasks(find_sources([tmp_path / "log"]))
    assert [task.count for task in tasks] == [50_000] * 3


def huge_record(before, after):
    def save(path):
        with path.open("wb") as file:
            file.writelines([before, *[MEGABYTE] * (2 * MAX_RECORD_BYTES // 2**20), after])

    return save


def zstd_bomb(path):
    path.write_bytes(zstd.compress(MEGABYTE * 16) * 4096)


def zip_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("header.json", "w") as file,
    ):
        file.writelines([MEGABYTE] * 300)


def parquet_bomb(path):
    """One long text in a dictionary, and three thousand rows that name it."""

    texts = pa.DictionaryArray.from_arrays([0] * 3000, [MEGABYTE.decode()])
    pq.write_table(pa.table({"input": texts}), path, store_schema=False, dictionary_pagesize_limit=2**24)


def sparse_workbook(path):
    """Two cells, with seventeen billion empty ones between them."""

    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "question", "x"
    book.save(path)


PAST_A_LIMIT = {
    "line": (huge_record(b'{"input": "', b'"}\n{"input": "After"}\n'), "limit of 128 MB", ["After"]),
    "array": (huge_record(b'[{"input": "Before"}, {"input": "', b'"}]'), "limit of 128 MB", ["Before"]),
    "cell": (huge_record(b"input,output\nBig,", b"\nAfter,x\n"), "limit of 128 MB", ["After"]),
    "zstd": (zstd_bomb, "over 200 times its size", []),
    "zip": (zip_bomb, "over 200 times its size", []),
    "Parquet": (parquet_bomb, "over 200 times its size", []),
    "workbook": (sparse_workbook, "limit", []),
}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a limit on a process's data.")
@pytest.mark.parametrize("kind", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_memory_cap(lake, tmp_path, kind):
    import resource

    save, cause, inputs = PAST_A_LIMIT[kind]
    save(path := tmp_path / "large")
    good = write(tmp_path / "good.jsonl", [run(1)])
    usage = run_command(
        *(sys.executable, "-m", "verdictlake", "ingest", path, good, "--lake", lake.path, "--json"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30)),
    )
    path.unlink()
    (reject,) = json.loads(usage.stdout)["rejects"]
    assert cause in reject["reason"]
    assert [each for each in column(lake, "left(input, 10)") if each != "a" * 10] == [*inputs, "Question 1"]


def test_damaged_bytes_in_any_kind_of_file_end_as_runs_or_rejects(lake, tmp_path):

    chance = random.Random(int(os.environ.get("FUZZ_SEED", "0")))
    (folder := tmp_path / "logs").mkdir()
    for kind, save in FILES.items():
        save(whole := tmp_path / "whole")
        for number in range(int(os.environ.get("FUZZ_ROUNDS", "40"))):
            data = bytearray(whole.read_bytes())
            for _ in range(chance.randint(1, 3)):
                start = chance.randrange(len(data) + 1)
                odd = chance.choice([b"", b"\0", b"\n", b"\r", b'"', b"{", b"\xff", chance.randbytes(4)])
                data[start : start + chance.choice([0, len(odd), len(odd), 9, 10**6])] = odd
            (folder / f"{kind}-{number}.json").write_bytes(data)
    done = lake.ingest(folder)
    assert done.added == len(lake.sql("from runs")) > 0
    assert done.rejected >= len(lake.sql("from rejects")) > 10
