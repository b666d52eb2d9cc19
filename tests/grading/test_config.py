import pytest
import yaml

from pipelines.grading.definitions import ConflictError
from tests.support.grading import a_rule, column, set_up
from tests.support.provider import ACCURACY
from tests.support.rows import a_run, store_runs
from verdictlake import VerdictlakeError

FILE = """\
budget: {usd_per_day: 4}
judges:
  - name: qualität
    model: openai/gpt-6-luna
    rubrics:
      - name: accuracy
        criteria:
          - {name: correct, description: It agrees with the tools., max_points: 10}
    alert: {below: 0.6, window: 10}
  - {name: numbers, builtin: numeric_invariant}
rules:
  - name: everyday
    agents: [billing]
    judges: [qualität, numbers]
    sample_percent: 25
    filters:
      - {field: context.zip, op: not_equals, value: 02134}
"""
JUDGE = {"name": "q", "model": "openai/gpt-6-luna", "rubrics": [ACCURACY]}


@pytest.fixture
def apply(lake, tmp_path):
    def apply_text(text, **options):
        (path := tmp_path / "judges.yaml").write_text(text, encoding="utf-8")
        return lake.apply(path, **options)

    return apply_text


def test_config_prints_what_apply_reads_back_unchanged(lake, apply):
    assert len(apply(FILE).added) == 4
    printed = lake.config().to_yaml()
    assert "qualität" in printed
    assert yaml.safe_load(printed)["rules"][0]["filters"][0]["value"] == "02134"
    again = apply(printed, prune=True)
    assert (again.added, again.updated, again.retired) == ([], [], [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("qualität, numbers]", "qualität, number]", r':14: rule "everyday" names .*Did you mean "numbers"'),
        ("sample_percent", "sample_precent", r':15: rules\["everyday"\].*Did you mean "sample_percent"'),
        ("max_points: 10", "max_points: 0", r":8: .*max_points: must be greater than 0"),
        ("sample_percent: 25", "sample_percent: 101", r":15: .*100"),
        ("sample_percent: 25", "judges: [numbers]", r':15: .*"judges" is there twice'),
        ("[billing]", "*", r":13: .*star in quotes"),
        ("name: everyday", "name: no", r":12: .*Put it in quotes"),
        ("numeric_invariant", "numeric", r':10: .*no built-in grader "numeric"'),
        ("context.zip", "zip", r':17: .*write "context.zip"'),
        ("    alert:", "    params: {api_key: abc}\n    alert:", r":9: .*credential"),
        ("name: numbers", "name: qualität", r":2: .*twice"),
        ("{usd_per_day: 4}", "[" * 50_000, "nest"),
        ("{usd_per_day: 4}", "&a [*a]", "aliases"),
    ],
    ids=range(13),
)
def test_a_mistake_is_named_with_its_line_and_nothing_is_applied(lake, apply, old, new, message):
    with pytest.raises(VerdictlakeError, match=f"(?s)judges.yaml.*{message}.*Nothing was applied"):
        apply(FILE.replace(old, new))
    assert not lake.exists() or not lake.judges()


def test_a_version_changes_only_with_what_decides_the_scores(lake):
    def version(**fields):
        lake.apply({"judges": [JUDGE | fields]})
        return lake.judges()[0].version

    first = version()
    assert version(alert={"below": 0.5}, timeout=9, price={"input": 1, "output": 1}) == first
    edits = [{"instructions": "Be strict."}, {"model": "openai/other"}, {"params": {"temperature": 0}}]
    assert len({first, *(version(**edit) for edit in edits)}) == 4


def test_pruning_retires_a_judge_and_keeps_its_verdicts(lake):
    set_up(lake, {"name": "done", "builtin": "completion"}, runs=2)
    lake.grade()
    assert lake.apply({"judges": [JUDGE]}, prune=True).retired == ['judge "done"', 'rule "all"']
    assert [judge.name for judge in lake.judges()] == ["q"]
    assert column(lake, "select judge from verdicts") == ["done", "done"]
    assert "judge retired" in column(lake, "select action from audit")


def test_two_people_who_edit_at_once_do_not_overwrite_each_other(lake):
    opened = lake.save_judge(JUDGE, revision=None).revision
    lake.save_judge(JUDGE | {"instructions": "First."}, revision=opened)
    for revision in (opened, None):
        with pytest.raises(ConflictError):
            lake.save_judge(JUDGE | {"instructions": "Second."}, revision=revision)
    assert lake.judges()[0].value.instructions == "First."
    with pytest.raises(VerdictlakeError, match='"ghost", which does not exist'):
        lake.save_rule(a_rule("ghost"), revision=None)


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "q", "python": "my_judges:grade"},
        JUDGE | {"api_base": "http://127.0.0.1:9/v1"},
        JUDGE | {"params": {"custom_llm_provider": "openai"}},
        JUDGE | {"params": {"aws_bedrock_runtime_endpoint": "http://127.0.0.1:9"}},
        JUDGE | {"params": {"extra_headers": {"x": "y"}}},
        JUDGE | {"model": "huggingface/http://127.0.0.1:9"},
    ],
)
def test_a_form_cannot_run_code_or_redirect_a_key(lake, fields):
    lake.apply({"judges": [JUDGE]})
    for attempt in (
        lambda: lake.save_judge(fields, revision=1),
        lambda: lake.try_judge(fields, restricted=True),
    ):
        with pytest.raises(VerdictlakeError, match=r"only from a file|not an address"):
            attempt()


def test_a_form_may_edit_a_judge_from_a_file_but_not_send_another_key_to_its_address(lake):
    local = JUDGE | {"api_base": "http://127.0.0.1:9/v1"}
    lake.apply({"judges": [local]})
    assert lake.save_judge(local | {"params": {"temperature": 0}}, revision=1).revision == 2
    with pytest.raises(VerdictlakeError, match="only from a file"):
        lake.save_judge(local | {"model": "anthropic/claude-haiku-4-5"}, revision=2)


def test_apply_points_out_an_agent_that_has_no_runs(lake, cli, tmp_path):
    store_runs(lake, [a_run(agent="billing")])
    (tmp_path / "j.yaml").write_text(
        "judges: [{name: done, builtin: completion}]\nrules: [{name: all, agents: [biling], judges: [done]}]"
    )
    assert 'Did you mean "billing"?' in cli("apply", "j.yaml").stderr
