"""Logs that are read again: unchanged, grown, cut off, rotated, truncated and rewritten."""

import gzip
import json
import random
import shutil

import pytest

from tests.support.logs import age, append, column, lines, run, write


def nameless(number):
    return {"input": f"Question {number}", "output": "Yes."}


def without_id(number):
    return nameless(number) | {"started_at": 1796117400 + number}


@pytest.fixture
def log(tmp_path):
    return tmp_path / "logs" / "billing.jsonl"


def test_an_unchanged_folder_is_not_opened_and_makes_no_commit(lake, log, monkeypatch):
    lake.ingest(write(log, map(run, range(3))).parent)
    commit = lake.store.snapshot().commit.number
    monkeypatch.setattr("pipelines.ingest.feed.opened", None)
    done = lake.ingest(log.parent)
    assert (done.added, done.unchanged_files) == (0, 1)
    assert lake.store.snapshot().commit.number == commit


def test_a_grown_file_adds_its_new_runs_and_names_a_reject_by_its_real_line(lake, log):
    lake.ingest(write(log, map(run, range(3))))
    append(log, lines([run(3)]) + "{broken}\n" + lines([run(4)]))
    done = lake.ingest(log)
    assert (done.added, done.unchanged, [each.line for each in done.rejects]) == (2, 0, [5])
    append(log, lines([run(5)]))
    done = lake.ingest(log)
    assert (done.added, done.rejected, column(lake, "line", "rejects")) == (1, 0, [5])


def test_equal_rows_with_no_id_stay_separate_runs_as_their_file_grows(lake, log):
    assert lake.ingest(write(log, [nameless(1)] * 2)).added == 2
    append(log, lines([nameless(1)]))
    assert lake.ingest(log).added == 1
    log.touch()
    assert lake.ingest(log).added == 0
    assert len(set(column(lake, "run_id"))) == 3


def test_a_line_that_is_cut_off_anywhere_is_read_once_it_is_whole(lake, log):
    write(log, [run(0)])
    line = json.dumps(run(1, output='Grüße {"a": 1}', context={"a": {"b": 1}}), ensure_ascii=False).encode()
    start = log.read_bytes()
    for end in [1, 5, line.index(b"\xbc"), line.index(b"1}") + 2, len(line) - 2, len(line) - 1]:
        log.write_bytes(start + line[:end])
        done = lake.ingest(log)
        assert (done.rejected, column(lake, "run_id")) == (0, ["r0"]), line[:end]
        assert "read next time" in done.notes[0]
    log.write_bytes(start + line)
    assert lake.ingest(log).added == 1
    append(log, "\n" + lines([run(2)]))
    assert (lake.ingest(log).rejected, column(lake, "run_id")) == (0, ["r0", "r1", "r2"])


def test_a_line_that_stays_cut_off_becomes_a_reject(lake, log):
    append(write(log, [run(0)]), '{"input": "Wh')
    assert not lake.ingest(log).rejected
    age(log, hours=2)
    (reject,) = lake.ingest(log).rejects
    assert (reject.line, reject.reason) == (2, "The file ends in the middle of this record.")


def test_a_csv_row_that_is_being_written_is_read_next_time(lake, tmp_path):
    (sheet := tmp_path / "answers.csv").write_text('question,answer\nOne?,Yes\nTwo?,"It is')
    assert (lake.ingest(sheet).rejected, column(lake, "output")) == (0, ["Yes"])
    append(sheet, ' so"\n')
    assert (lake.ingest(sheet).added, column(lake, "output")) == (1, ["It is so", "Yes"])


@pytest.mark.parametrize("sign", ["it grew", "a full buffer"])
def test_a_logger_s_csv_row_waits_for_its_line_break_or_for_an_hour(lake, tmp_path, sign):
    (sheet := tmp_path / "answers.csv").write_text("question,answer\nOne?,Yes\n")
    if sign == "it grew":
        lake.ingest(sheet)
    append(sheet, "Two?,It i".rjust(4096 - sheet.stat().st_size if sign == "a full buffer" else 0, "-"))
    lake.ingest(sheet)
    append(sheet, "s so\nThree?,No" if sign == "it grew" else "s so\nThree?,No\n")
    lake.ingest(sheet)
    age(sheet, hours=2)
    assert (lake.ingest(sheet).rejected, column(lake, "output")) == (0, ["It is so", "No", "Yes"])


def test_a_json_array_that_is_being_written_gives_its_whole_items(lake, log):
    text = json.dumps([run(0), run(1), run(2)], indent=2)
    write(log, []).write_text(text[:-20])
    assert (lake.ingest(log).rejected, column(lake, "run_id")) == (0, ["r0", "r1"])
    log.write_text(text)
    assert lake.ingest(log).added == 1


def test_a_gzip_file_that_is_being_written_is_finished_next_time(lake, tmp_path):
    packed = gzip.compress(lines(map(run, range(2000))).encode())
    (log := tmp_path / "billing.jsonl.gz").write_bytes(packed[: len(packed) // 2])
    first = lake.ingest(log)
    assert 0 < first.added < 2000 and not first.rejected
    log.write_bytes(packed)
    assert lake.ingest(log).added == 2000 - first.added


@pytest.mark.parametrize("record", [run, without_id, nameless])
@pytest.mark.parametrize("seed", range(2))
def test_any_history_of_rotations_loses_and_doubles_nothing(lake, log, record, seed):
    chance, written = random.Random(seed), 0
    write(log, [])
    for step in range(10):
        count = chance.randint(1, 3)
        append(log, lines(map(record, range(written, written + count))))
        written += count
        rotated = log.with_name(f"billing.jsonl.{step}")
        match chance.choice(["grow", "rename", "copy and truncate", "compress"]):
            case "rename":
                log.rename(rotated)
                log.touch()
            case "copy and truncate":
                shutil.copy(log, rotated)
                log.write_text("")
            case "compress":
                rotated.with_name(f"{rotated.name}.gz").write_bytes(gzip.compress(log.read_bytes()))
                log.write_text("")
        if chance.random() < 0.7:
            assert not lake.ingest(log.parent).rejected
    lake.ingest(log.parent)
    assert column(lake, "input") == sorted(f"Question {number}" for number in range(written))
    assert set(column(lake, "agent")) == {"billing"}


def test_a_truncated_file_that_regrew_past_its_old_size_is_read_from_the_top(lake, log):
    lake.ingest(write(log, map(run, range(2))))
    assert lake.ingest(write(log, map(run, range(2, 7)))).added == 5


@pytest.mark.parametrize("record", [run, without_id, nameless])
def test_a_file_saved_again_in_another_order_adds_only_what_is_new(lake, log, record):
    lake.ingest(write(log, map(record, [1, 2, 3])))
    done = lake.ingest(write(log, map(record, [3, 4, 1, 2])))
    assert (done.added, done.updated, done.unchanged) == (1, 0, 3)


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(lake, log):
    age(write(log, [run(1, output="old")]), hours=5)
    lake.ingest(log)
    copy = shutil.copy2(log, log.with_name("copy"))
    shutil.copystat(copy, write(log, [run(1, output="new")]))
    assert (lake.ingest(log).updated, column(lake, "output")) == (1, ["new"])


def test_a_moved_folder_adds_nothing(lake, log):
    lake.ingest(write(log, map(nameless, range(3))).parent)
    assert lake.ingest(log.parent.rename(log.parent.with_name("archive"))).added == 0


def test_many_one_run_files_make_one_commit(lake, log):
    for number in range(300):
        write(log.with_name(f"{number}.json"), [run(number)])
    assert lake.ingest(log.parent).added == 300
    assert lake.store.snapshot().commit.number == 1


def test_a_folder_s_lake_and_readme_are_not_taken_for_logs(lake, log, tmp_path):
    lake.ingest(write(log, [run(1)]))
    (tmp_path / "README.md").write_text("# Our logs\n\nOne file for each agent.\n")
    done = lake.ingest(tmp_path)
    assert (done.files, done.added, done.rejected) == (2, 0, 0)
    assert "README.md" in done.notes[0]


def test_a_csv_row_that_proves_to_have_been_cut_is_named_and_later_ones_wait(lake, tmp_path):
    (sheet := tmp_path / "answers.csv").write_text("question,answer\nOne?,It i")
    lake.ingest(sheet)
    append(sheet, "s so\nTwo?,No")
    assert any("cut short" in note and "answers.csv:2" in note for note in lake.ingest(sheet).notes)
    append(sheet, "t yet\n")
    lake.ingest(sheet)
    assert lake.sql("select output from runs where input = 'Two?'").rows() == [("Not yet",)]
