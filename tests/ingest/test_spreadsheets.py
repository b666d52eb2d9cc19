"""Tables as people save them give the same lake as a clean one, or a message that settles the doubt."""

import json
from datetime import UTC, datetime

import openpyxl
import pytest

from tests.support.logs import column

CLEAN = """run_id,started_at,input,output,cost_usd,input_tokens
a,2026-12-01T09:30:00Z,Grüße?,"Yes, twice",0.25,1200
b,2026-12-13T18:00:00Z,Why?,No,1.5,7
"""
START, LATER = datetime(2026, 12, 1, 9, 30, tzinfo=UTC), datetime(2026, 12, 13, 18, tzinfo=UTC)
ROWS = [("a", START, "Grüße?", "Yes, twice", 0.25, 1200, "{}"), ("b", LATER, "Why?", "No", 1.5, 7, "{}")]
GERMAN = """ID;Timestamp;Question;Answer;Cost;Prompt Tokens
a;01.12.2026 09:30;Grüße?;Yes, twice;0,25;1.200
b;13.12.2026 18:00;Why?;No;1,5;7
"""
MESSY = {
    "clean": CLEAN,
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title rows": 'Our "best" answers\nExported by Kim,,,,,\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "repeated header": CLEAN.replace("\nb", f"\n{CLEAN.splitlines()[0]}\nb"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "no last line break": CLEAN.rstrip(),
    "German": GERMAN,
    "separator hint": "sep=;\n" + GERMAN,
    "American": "RUN ID\tDate\tTime\tPROMPT\tResponse\tcostUsd\tinput-tokens\n"
    "a\t12/1/2026\t9:30 AM\tGrüße?\tYes, twice\t$0.25\t1,200\nb\t12/13/2026\t6:00 PM\tWhy?\tNo\t$1.50\t7\n",
    "words": CLEAN.replace("2026-12-01T09:30:00Z", "1 Dec 2026 10:30 CET"),
}


def rows(lake):
    return lake.sql(
        "select run_id, started_at, input, output, cost_usd, input_tokens, context from runs order by 1"
    ).rows()


@pytest.fixture
def sheet(tmp_path):
    def save(text, encoding="utf-8"):
        (path := tmp_path / "answers.csv").write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("mess", MESSY)
def test_a_messy_table_gives_the_runs_of_a_clean_one(lake, sheet, mess):
    assert lake.ingest(sheet(MESSY[mess])).rejects == []
    assert rows(lake) == ROWS


def test_a_workbook_is_read_from_the_sheet_with_the_runs_under_its_title(lake, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Made by", "Kim"])
    page = book.create_sheet("Runs")
    header = ["ID", "Timestamp", "Question", "Answer", "Cost", "Prompt tokens"]
    cells = [[name, start.replace(tzinfo=None), *rest] for name, start, *rest, _ in ROWS]
    for row in [["December"], [], header, [], *cells]:
        page.append([None, *row])
    book.save(path := tmp_path / "answers.xlsx")
    assert lake.ingest(path).rejects == []
    assert rows(lake) == ROWS


@pytest.mark.parametrize(
    ("text", "advice", "options", "name", "value"),
    [
        ("input,date\nHi,01/12/2026 09:30\n", "--date-order", {"date_order": "dmy"}, "started_at", START),
        ("input,date\nHi,12/01/2026 09:30\n", "--date-order", {"date_order": "mdy"}, "started_at", START),
        ('input,duration_ms\nHi,"4,200"\n', "--decimal", {"decimal": "point"}, "duration_ms", 4200),
        ("Frage,Antwort\nWarum?,Darum.\n", "--map input=", {"map": {"input": "frage"}}, "input", "Warum?"),
        ("input,output\nGrüße,Hi\n", "--encoding", {"encoding": "cp1252"}, "input", "Grüße"),
    ],
)
def test_a_doubt_is_named_with_the_option_that_settles_it(lake, sheet, text, advice, options, name, value):
    done = lake.ingest(path := sheet(text, "cp1252"))
    assert (done.added, done.rejected, done.rejects[0].line) == (0, 1, 2)
    assert advice in done.rejects[0].reason
    assert lake.ingest(path, **options).rejects == []
    assert column(lake, name) == [value]


def test_a_row_with_a_stray_quote_or_cell_costs_the_others_nothing(lake, sheet):
    done = lake.ingest(sheet('question,answer\nOne?,"Two\nlines"\nTwo?,"Open\nThree?,a,b\nFour?,"Yes"\n'))
    assert ([each.line for each in done.rejects], column(lake, "input")) == ([4, 5], ["Four?", "One?"])


def test_a_quote_is_text_in_a_tsv_file_that_quotes_nothing(lake, sheet):
    assert lake.ingest(sheet('input\toutput\n"Hi" he said\tOK\nHow tall?\t5" tall\n')).rejects == []
    assert (column(lake, "input"), column(lake, "output")) == (
        ['"Hi" he said', "How tall?"],
        ['5" tall', "OK"],
    )


def test_other_columns_are_context_but_references_and_scores_are_not(lake, sheet):
    lake.ingest(sheet("Question,Response,Answer,Customer Tier,Score\nSum?,5,4,pro,0\n"))
    (found,) = lake.sql("select output, context, expected, outcome from runs").rows()
    assert (found[0], *map(json.loads, found[1:])) == (
        "5",
        {"customer_tier": "pro"},
        {"answer": "4"},
        {"score": "0"},
    )


def test_a_dry_run_shows_the_format_the_mapping_and_the_first_runs(lake, cli, sheet):
    sheet("Frage;Antwort\nWarum?;[bold]Darum.\n")
    refused = cli("ingest", "answers.csv", "--dry-run", exit_code=1)
    assert "It has: Frage, Antwort" in refused.stderr
    shown = cli(
        "ingest", "answers.csv", "--dry-run", "--map", "input=Frage", "--map", "output=Antwort"
    ).stdout
    for text in ("answers.csv: verdictlake", "input = Frage", "output = Antwort", "Warum?", "[bold]Darum."):
        assert text in shown
    assert not lake.exists()


def test_the_command_gives_json_on_stdout_and_exits_1_for_a_reject(cli, sheet):
    sheet(CLEAN + "c,never,Hi,Hi,,\n")
    done = cli("ingest", "*.csv", "--json", exit_code=1)
    assert (json.loads(done.stdout)["added"], json.loads(done.stdout)["rejected"]) == (2, 1)
    assert 'answers.csv:4: started_at: "never" is not a date' in done.stderr
    assert "--map takes FIELD=COLUMN" in cli("ingest", "answers.csv", "--map", "input", exit_code=2).stderr


def test_a_status_column_that_means_something_else_can_be_kept_as_context(lake, sheet):
    path = sheet("Question,Answer,Status\nWhy?,Because.,Escalated\n")
    assert "--map status=" in lake.ingest(path).rejects[0].reason
    lake.ingest(path, map={"status": ""})
    assert lake.sql("select status, context from runs").rows() == [("completed", '{"status":"Escalated"}')]


def test_labels_and_their_reasons_are_kept_from_judges(lake, tmp_path):
    labels = {
        "human_acceptable": "yes",
        "annotator2": "no",
        "gpt4_correct": "yes",
        "gpt4_reasoning": "It is.",
    }
    seen = {"tier": "pro", "agent_reasoning": "Look it up."}
    row = {"question": "Capital?", "answer": "Paris", "correct_answer": "Paris", **labels, **seen}
    (file := tmp_path / "labelled.csv").write_text(f"{','.join(row)}\n{','.join(row.values())}\n")
    lake.ingest(file, format="csv")
    run = lake.run(lake.sql("select run_id from runs").item())
    assert (run.context, run.expected) == (seen, {"answer": "Paris"})
    assert run.outcome.keys() == labels.keys()


@pytest.mark.parametrize("place", ["columns", "metadata", "nested"])
def test_what_eval_tools_call_their_results_is_kept_from_judges(lake, tmp_path, place):
    names = "gpt4_label explanation safety/value safety/rationale faithfulness context_recall is_resolved"
    fields = dict.fromkeys(names.split(), "GIVEAWAY") | {"tier": "pro", "refund_reason": "late"}
    beside = {"columns": fields, "metadata": {"metadata": fields}, "nested": {"review": fields}}[place]
    (file := tmp_path / "a.jsonl").write_text(json.dumps({"input": "Capital?", **beside}))
    lake.ingest(file)
    context, outcome = map(json.loads, lake.sql("select context, outcome from runs").row(0))
    assert context.get("review", context) == {"tier": "pro", "refund_reason": "late"}
    assert len(outcome) == len(names.split())


def test_any_column_can_be_named_as_the_outcome(lake, sheet):
    lake.ingest(sheet("input,edit_types\nSum up.,negation\n"), map={"outcome": "edit_types"})
    assert lake.sql("select context, outcome from runs").rows() == [("{}", '{"outcome":"negation"}')]
