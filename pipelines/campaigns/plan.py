"""Settles exactly what a campaign will ask, of whom, and how it is graded."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from pipelines.campaigns.config import CampaignFile, CampaignType, ChosenGrader, Setup, Target
from pipelines.campaigns.data import missing_data
from pipelines.campaigns.test_sets import Test, TestSet
from pipelines.grading.config import Judge
from pipelines.grading.graders import Grader, IterationGrader, ModelGrader, all_graders
from warehouse.errors import VerdictlakeError, did_you_mean

MAX_ANSWERS = 200_000


class Plan(Setup):
    name: str
    sets: list[TestSet]
    max_cost: float | None = None
    """The cap that a stored campaign was started with."""
    set_files: dict[str, str] | None = Field(None, exclude=True)
    """The path of each test set that has one. None unless the campaign itself came from a file."""

    @property
    def tests(self) -> list[Test]:
        return [test for each in self.sets for test in each.tests]

    @property
    def answer_count(self) -> int:
        return len(self.tests) * len(self.targets) * self.iterations

    @property
    def judges(self) -> list[Judge]:
        return [self._judge(chosen) for chosen in self.graders or ()]

    def _judge(self, chosen: ChosenGrader) -> Judge:
        fields: dict[str, Any] = {"options": chosen.model_extra}
        if chosen.name == "string_content":
            fields["options"] = {"match": self.string_match} | fields["options"]
        if self.grader_model and isinstance(all_graders()[chosen.name], ModelGrader):
            fields = dict(self.grader_model)
        return Judge(name=chosen.name, builtin=chosen.name, **fields)


def why_unavailable(
    grader: Grader, kind: CampaignType, has_model: bool, sets: Sequence[TestSet]
) -> str | None:
    if grader.reads_steps and kind != "agent":
        return "It reads steps, so the campaign's type must be agent."
    if isinstance(grader, ModelGrader) and not has_model:
        return "It needs a grader model."
    if grader.group == "Data" and not any(each.has_tool_results for each in sets):
        return "It needs a test set with data: tools that are answered by fixtures or SQL."
    return None


def why_idle(grader: Grader, iterations: int, tests: Sequence[Test]) -> str | None:
    """Say why a grader that can be chosen is sure to score nothing."""
    if isinstance(grader, IterationGrader) and iterations == 1:
        return "It needs more than one iteration."
    if not any(test.suits(grader) for test in tests):
        return f"No test has expected.{grader.expects[0]}."
    return None


def make_plan(config: CampaignFile, folder: Path, named_sets: Sequence[TestSet]) -> Plan:
    inline = {name: getattr(config, name) for name in TestSet.model_fields} | {"name": "inline"}
    own = with_data_in(folder, TestSet(**inline))
    sets = [_served_by(own, each) for each in [*named_sets, own] if each.tests]
    sets = _chosen_tests(_with_distinct_ids(sets), config.tags)
    for each in sets:
        _check_set(each)
    targets = list(_named_targets([config.target] if config.target else config.targets, folder))
    fields = {name: getattr(config, name) for name in Setup.model_fields}
    plan = Plan(
        **fields | {"targets": targets, "graders": _graders(config, sets)}, name=config.name, sets=sets
    )
    if plan.answer_count > MAX_ANSWERS:
        raise VerdictlakeError(
            f"it asks for {plan.answer_count:,} answers, and the limit is {MAX_ANSWERS:,}."
        )
    return plan


def with_data_in(folder: Path, test_set: TestSet) -> TestSet:
    """Make the paths of data files absolute."""
    data = {
        name: str(folder / rows) if isinstance(rows, str) else rows for name, rows in test_set.data.items()
    }
    return test_set.model_copy(update={"data": data})


def _served_by(own: TestSet, test_set: TestSet) -> TestSet:
    tools = {tool.name: tool for tool in [*own.tools, *test_set.tools]}
    shared = {"tools": list(tools.values()), "data": own.data | test_set.data, "now": test_set.now or own.now}
    return test_set.model_copy(update=shared)


def _with_distinct_ids(sets: list[TestSet]) -> list[TestSet]:
    """Two files may both number their tests from 1."""
    for name, count in Counter(each.name for each in sets).items():
        if count > 1:
            raise VerdictlakeError(f'two test sets are named "{name}". Give one another `name`.')
    uses = Counter(test.id for each in sets for test in each.tests)
    return [
        each.model_copy(
            update={"tests": [_qualified(test, each) if uses[test.id] > 1 else test for test in each.tests]}
        )
        for each in sets
    ]


def _qualified(test: Test, test_set: TestSet) -> Test:
    return test.model_copy(update={"id": f"{test_set.name}/{test.id}"})


def _chosen_tests(sets: list[TestSet], tags: list[str]) -> list[TestSet]:
    if not sets:
        raise VerdictlakeError("it has no tests. List them, or their files, under `tests`.")
    known = {tag for each in sets for test in each.tests for tag in test.tags}
    for tag in tags:
        if tag not in known:
            raise VerdictlakeError(f'no test has the tag "{tag}".{did_you_mean(tag, known)}')
    return only_tests(sets, lambda test: not tags or bool(set(tags) & set(test.tags)))


def only_tests(sets: Sequence[TestSet], is_kept: Callable[[Test], bool]) -> list[TestSet]:
    narrowed = (each.model_copy(update={"tests": list(filter(is_kept, each.tests))}) for each in sets)
    return [each for each in narrowed if each.tests]


def _check_set(test_set: TestSet) -> None:
    if reason := missing_data(test_set):
        raise VerdictlakeError(f'the test set "{test_set.name}" cannot be used. {reason}')
    tools = {tool.name for tool in test_set.tools}
    for test in test_set.tests:
        for failure in test.fail:
            if failure.tool not in tools | test.fixtures.keys():
                hint = did_you_mean(failure.tool, tools)
                raise VerdictlakeError(f'test "{test.id}" fails "{failure.tool}", which is not a tool.{hint}')


def _named_targets(targets: list[Target], folder: Path) -> Iterator[Target]:
    seen: Counter[str] = Counter()
    for target in targets:
        name = target.name or target.description
        seen[name] += 1
        changes = {"name": name if seen[name] == 1 else f"{name} #{seen[name]}"}
        if target.python:
            changes["folder"] = str(folder / (target.folder or ""))
        yield target.model_copy(update=changes)


def _graders(config: CampaignFile, sets: list[TestSet]) -> list[ChosenGrader]:
    reasons = {
        name: why_unavailable(grader, config.type, config.grader_model is not None, sets)
        for name, grader in all_graders().items()
    }
    chosen = config.graders or [ChosenGrader(name=name) for name, reason in reasons.items() if not reason]
    for name, count in Counter(each.name for each in chosen).items():
        if reason := reasons[name] or (count > 1 and "It is there twice."):
            raise VerdictlakeError(f'the grader "{name}" cannot be chosen. {reason}')
    return chosen
