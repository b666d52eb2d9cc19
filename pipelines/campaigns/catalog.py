"""The targets, grader models and test sets that a lake knows. A page can use no others."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pipelines.campaigns.config import CampaignFile, Target
from pipelines.campaigns.data import missing_data
from pipelines.campaigns.loading import read_test_set
from pipelines.campaigns.plan import Plan, make_plan
from pipelines.campaigns.test_sets import Test, TestSet
from pipelines.models.settings import Model
from pipelines.settings_file import Document, read_document, read_settings
from warehouse.change import Change
from warehouse.errors import VerdictlakeError, did_you_mean
from warehouse.snapshot import Snapshot
from warehouse.tables.campaigns import CAMPAIGN_PARTS


@dataclass(frozen=True)
class OfferedSet:
    source: str
    """`sample`, `file`, or `lake` for tests that were made from runs."""
    test_set: TestSet | None
    unavailable: str | None = None

    def usable(self) -> TestSet:
        if self.unavailable or self.test_set is None:
            raise VerdictlakeError(self.unavailable)
        return self.test_set


class Catalog:
    def __init__(self, snapshot: Snapshot | None, sample_campaign: Path, sample_sets: Sequence[Path]) -> None:
        self._snapshot, self._sample_campaign, self._sample_sets = snapshot, sample_campaign, sample_sets

    @cached_property
    def targets(self) -> dict[str, Target]:
        samples = {each.name: each for each in read_settings(self._sample_campaign, CampaignFile).targets}
        return {name: Target.model_validate_json(body) for name, body in self._parts("target")} | samples

    @cached_property
    def grader_models(self) -> dict[str, Model]:
        return {name: Model.model_validate_json(body) for name, body in self._parts("grader_model")}

    @cached_property
    def sets(self) -> dict[str, OfferedSet]:
        offered = {path.stem: _from_file("sample", path) for path in self._sample_sets}
        offered |= {name: _from_file("file", Path(path)) for name, path in self._parts("test_set")}
        return offered | {name: OfferedSet("lake", each) for name, each in self.saved_sets.items()}

    @property
    def usable_sets(self) -> list[TestSet]:
        return [each.usable() for each in self.sets.values() if not each.unavailable]

    @cached_property
    def saved_sets(self) -> dict[str, TestSet]:
        saved = defaultdict(list)
        for row in self._snapshot.rows("campaigns/saved_tests", test_set=None) if self._snapshot else ():
            saved[row["test_set"]].append(Test.model_validate_json(row["body"]))
        return {name: TestSet(name=name, tests=tests) for name, tests in saved.items()}

    def plan(self, source: str | os.PathLike[str] | Mapping[str, Any]) -> Plan:
        """Paths in a file are relative to that file, and in a mapping to the working folder."""
        if isinstance(source, Mapping):
            document, folder = Document(dict(source), "The campaign"), Path.cwd()
        else:
            document, folder = read_document(Path(source)), Path(source).expanduser().absolute().parent
        config = document.validated(CampaignFile)
        files = {
            name: path for name in config.test_sets if (path := folder / Path(name).expanduser()).is_file()
        }
        sets = [
            read_test_set(files[name]) if name in files else self._named(name, folder)
            for name in config.test_sets
        ]
        try:
            plan = make_plan(config, folder, sets)
        except VerdictlakeError as error:
            raise VerdictlakeError(f"{document.name}: {error} Nothing was sent.") from error
        if isinstance(source, Mapping):
            return plan
        paths = {
            each.name: str(files[name])
            for name, each in zip(config.test_sets, sets, strict=True)
            if name in files
        }
        return plan.model_copy(update={"set_files": paths})

    def _named(self, name: str, folder: Path) -> TestSet:
        if name not in self.sets:
            hint = did_you_mean(name, self.sets)
            raise VerdictlakeError(f"There is no file {folder / name}, and no test set of that name.{hint}")
        return self.sets[name].usable()

    def _parts(self, kind: str) -> list[tuple[str, str]]:
        rows = self._snapshot.rows("campaigns/parts", kind=kind) if self._snapshot else ()
        return [(row["name"], row["body"]) for row in rows]


def campaign_of(fields: dict[str, Any]) -> CampaignFile:
    return Document(fields, "The campaign").validated(CampaignFile)


def plan_of(fields: dict[str, Any], sets: Sequence[TestSet]) -> Plan:
    """Plan a campaign on test sets that are already read."""
    return make_plan(campaign_of(fields), Path.cwd(), sets)


def remember(change: Change, plan: Plan) -> None:
    """Let pages use the parts of a plan, if it came from a file."""
    if plan.set_files is None:
        return
    parts = [("target", each.name, each.model_dump_json(exclude_defaults=True)) for each in plan.targets]
    parts += [("test_set", name, path) for name, path in plan.set_files.items()]
    if model := plan.grader_model:
        parts.append(("grader_model", model.model, model.model_dump_json(exclude_defaults=True)))
    rows = [
        {"kind": kind, "name": name, "body": body, "sequence": change.sequence} for kind, name, body in parts
    ]
    change.append(CAMPAIGN_PARTS, rows)


def _from_file(source: str, path: Path) -> OfferedSet:
    try:
        test_set = read_test_set(path)
    except VerdictlakeError as error:
        return OfferedSet(source, None, str(error))
    return OfferedSet(source, test_set, missing_data(test_set))
