import pytest

from pipelines.campaigns import data, test_sets


@pytest.mark.parametrize(
    ("given", "found"),
    [
        (["7", "1.5e-3"], [7.0, 0.0015]),
        (["+5", "-3"], [5, -3]),
        ([7, 1.5], [7.0, 1.5]),
        ([1.5, True], ["1.5", "true"]),
        *(([code, "12"], [code, "12"]) for code in ("007", "+442079460000", "0x1F", "12E3")),
    ],
)
def test_a_tool_gets_numbers_as_numbers_and_codes_as_written(given, found):
    tool = {"name": "look", "sql": "from things"}
    fields = {"name": "set", "data": {"things": [{"value": each} for each in given]}, "tools": [tool]}
    test_set, prepared = test_sets.TestSet.model_validate(fields | {"tests": [{"prompt": "?"}]}), {}
    list(data.prepare([test_set], prepared))
    assert [row["value"] for row in prepared["set"].query(test_set.tools[0], {})] == found


def test_a_tool_may_name_a_column_that_is_empty_in_every_row(tmp_path):
    (path := tmp_path / "things.csv").write_text("id,note,\n1,,\n2,,\n")
    tool = {"name": "look", "sql": "select id from things where note is null"}
    fields = {"name": "set", "data": {"things": str(path)}, "tools": [tool], "tests": [{"prompt": "?"}]}
    test_set, prepared = test_sets.TestSet.model_validate(fields), {}
    list(data.prepare([test_set], prepared))
    assert prepared["set"].query(test_set.tools[0], {}) == [{"id": 1}, {"id": 2}]
