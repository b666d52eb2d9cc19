"""`import-scores` and `import-grades`"""

import polars as pl
import pytest

from tests.support.logs import column, run, write
from verdictlake import VerdictlakeError


@pytest.fixture
def table(lake, tmp_path):
    lake.ingest(write(tmp_path / "a.jsonl", map(run, range(1, 4))))

    def save(text):
        (path := tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "run_id,judge,rubric,score\nr1,old,accuracy,0.125\nr2,old,accuracy,1\n",
        "\ufeffScores of May\n\nRun ID;Evaluator;Metric;SCORE\r\n"
        "r1;old;accuracy;0,125\r\n;;;\r\n r2 ;old;accuracy;1\r\n",
        "run_id\tjudge\trubric\tscore\nr1\told\taccuracy\t12.5%\nr2\told\taccuracy\t100 %",
        '{"run_id": "r1", "judge": "old", "rubric": "accuracy", "score": 0.125}\n'
        '{"runId": "r2", "judge": "old", "rubric": "accuracy", "score": 1}\n',
    ],
)
def test_scores_are_the_same_however_saved_and_count_once(lake, table, text):
    assert [lake.import_scores(table(text)).added for _ in range(2)] == [2, 0]
    assert lake.sql("select run_id, agent, judge, rubric, score from verdicts order by 1").rows() == [
        ("r1", "billing", "old", "accuracy", 0.125),
        ("r2", "billing", "old", "accuracy", 1.0),
    ]


def test_a_score_that_cannot_be_is_rejected_and_never_clamped(lake, cli, table):
    bad = "".join(f"r1,old,accuracy,{score}\n" for score in ("7", "NaN", "-0.1", "good", "", "inf", "true"))
    path = table(f"run_id,judge,rubric,score\n{bad}r9,old,accuracy,1\nr2,old,accuracy,0\n")
    done = cli("import-scores", path, exit_code=1)
    assert done.stdout == "Added 1 verdict. Rejected: 8.\n"
    assert 'table.csv:9: The lake has no run "r9"' in done.stderr
    assert column(lake, "score", "verdicts") == [0.0]
    assert column(lake, "line", "rejects") == list(range(2, 10))


def test_a_new_score_replaces_the_old_and_a_score_waits_for_nothing_once_its_run_is_in(lake, table, tmp_path):
    scores = pl.DataFrame({"run_id": ["r1", "r9"], "judge": "old", "rubric": "accuracy", "score": [0.2, 0.4]})
    assert lake.import_scores(scores).rejected == 1
    lake.ingest(write(tmp_path / "b.jsonl", [run(9)]))
    assert lake.import_scores(scores.with_columns(score=pl.Series([0.9, 0.4]))).added == 2
    assert column(lake, "score", "verdicts") == [0.4, 0.9]


def test_a_missing_column_or_an_ambiguous_date_stops_the_import_and_names_the_option(lake, table):
    path = table("run_id,judge,rubric,Punkte,graded_at\nr1,old,accuracy,1,01/02/2026\n")
    with pytest.raises(VerdictlakeError, match="--map score=COLUMN"):
        lake.import_scores(path)
    with pytest.raises(VerdictlakeError, match=r"table\.csv:2: .*--date-order"):
        lake.import_scores(path, map={"score": "Punkte"})
    assert lake.import_scores(path, map={"score": "Punkte"}, date_order="dmy").added == 1
    assert column(lake, "month(graded_at)", "verdicts") == [2]


def test_grades_are_whole_stars_and_never_verdicts(lake, cli, table):
    path = table("Run ID;Reviewer;Rating;Comment\nr1;kim;4,0;Fine\nr2;kim;6;\nr2;kim;3,5;\nr3;;2;\n")
    assert cli("import-grades", path, "--random", exit_code=1).stdout == "Added 1 human grade. Rejected: 3.\n"
    assert lake.import_grades(path, random=True).added == 0
    grades = lake.sql("select run_id, reviewer, stars, note, is_random from human_grades").rows()
    assert grades == [("r1", "kim", 4, "Fine", True)]
    assert column(lake, "score", "verdicts") == []
