"""Stores judges, rules and settings, each edit as a new revision."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar

import xxhash

from pipelines.grading.config import Config, Drift, Judge, Rule
from pipelines.grading.graders import ModelGrader
from pipelines.models.settings import Budget, Settings
from pipelines.settings_file import Document
from pipelines.user_code import source_of
from warehouse.change import Change, current_actor
from warehouse.errors import NotFoundError, VerdictlakeError, did_you_mean
from warehouse.snapshot import Snapshot
from warehouse.tables.grading import DEFINITIONS

S = TypeVar("S", bound=Settings)

_SETTINGS: dict[str, type[Settings]] = {"budget": Budget, "drift": Drift}
_KINDS: dict[str, type[Settings]] = {"judge": Judge, "rule": Rule}
_NO_PART_IN_SCORES = {"name", "alert", "price", "timeout"}


class ConflictError(VerdictlakeError):
    """Someone else saved this judge or rule since it was opened."""


@dataclass(frozen=True)
class Saved(Generic[S]):
    kind: str
    name: str
    value: S
    revision: int
    version: str | None
    is_retired: bool
    sequence: int
    """The revision covers the runs after this one."""
    saved_at: datetime
    saved_by: str


@dataclass
class Applied:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)


def version_of(judge: Judge) -> str:
    """Hash what decides a judge's scores."""
    parts: list[Any] = [judge.model_dump(exclude_defaults=True, exclude=_NO_PART_IN_SCORES)]
    if grader := judge.grader:
        parts.append(grader.revision)
    if isinstance(grader, ModelGrader):
        parts += [grader.instructions, [asdict(question) for question in grader.criteria]]
    code = source_of(judge.python) if judge.python else b""
    return xxhash.xxh3_64_hexdigest(json.dumps(parts, sort_keys=True).encode() + code)[:12]


class Definitions:
    """Every revision that a snapshot holds."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.history: dict[tuple[str, str], list[Saved[Any]]] = {}
        for row in snapshot.rows("grading/definitions"):
            model = _KINDS.get(row["kind"]) or _SETTINGS[row["name"]]
            saved = Saved(value=model.model_validate_json(row.pop("body")), **row)
            self.history.setdefault((saved.kind, saved.name), []).append(saved)

    def current(self, kind: str) -> dict[str, Saved[Any]]:
        latest = (revisions[-1] for revisions in self.history.values())
        return {saved.name: saved for saved in latest if saved.kind == kind and not saved.is_retired}

    def named(self, kind: str, name: str) -> Saved[Any]:
        if name not in (known := self.current(kind)):
            hint = did_you_mean(name, known) or " `verdictlake config` lists them."
            raise NotFoundError(f'There is no {kind} "{name}".{hint}')
        return known[name]

    def config(self) -> Config:
        return Config(
            judges=[saved.value for saved in self.current("judge").values()],
            rules=[saved.value for saved in self.current("rule").values()],
            **{name: saved.value for name, saved in self.current("setting").items()},
        )


def load_config(snapshot: Snapshot) -> Config:
    return Definitions(snapshot).config()


def apply(change: Change, document: Document, *, prune: bool) -> Applied:
    config, known = document.validated(Config), Definitions(change.snapshot)
    judges = {judge.name for judge in config.judges} | (set() if prune else known.current("judge").keys())
    for index, rule in enumerate(config.rules):
        if problem := _unknown_judge(rule, judges):
            where = document.where(["rules", index, "judges"])
            raise VerdictlakeError(f"{where}: {problem}" if where else problem)
    given = dict(_entries(config))
    left_out = [(kind, name) for kind in _KINDS for name in known.current(kind) if (kind, name) not in given]
    return _store(change, known, given, left_out if prune else [])


def save(change: Change, value: Judge | Rule, revision: int | None) -> None:
    """Store one judge or rule, unless its current revision is another than the one that was edited."""
    kind, known = "judge" if isinstance(value, Judge) else "rule", Definitions(change.snapshot)
    current = known.current(kind).get(value.name)
    if current and revision is None:
        raise ConflictError(
            f'There is a {kind} "{value.name}" already. Choose another name, or edit that one.'
        )
    if revision is not None and (current is None or current.revision != revision):
        what = f"was changed by {current.saved_by}" if current else "was retired"
        raise ConflictError(f'The {kind} "{value.name}" {what} after you opened it. Nothing was saved.')
    if isinstance(value, Rule) and (problem := _unknown_judge(value, set(known.current("judge")))):
        raise VerdictlakeError(f"The {problem}")
    _store(change, known, {(kind, value.name): value}, [])


def set_paused(change: Change, name: str, *, paused: bool) -> None:
    known = Definitions(change.snapshot)
    rule = known.named("rule", name).value.model_copy(update={"paused": paused})
    _store(change, known, {("rule", name): rule}, [])


def retire(change: Change, kind: str, name: str) -> None:
    known = Definitions(change.snapshot)
    known.named(kind, name)
    for rule in known.config().rules:
        if kind == "judge" and name in rule.judges:
            raise VerdictlakeError(
                f'The rule "{rule.name}" uses the judge "{name}". Edit or retire it first.'
            )
    _store(change, known, {}, [(kind, name)])


def _entries(config: Config) -> Iterator[tuple[tuple[str, str], Settings]]:
    yield from (
        (("setting", name), getattr(config, name)) for name in _SETTINGS if name in config.model_fields_set
    )
    yield from ((("judge", judge.name), judge) for judge in config.judges)
    yield from ((("rule", rule.name), rule) for rule in config.rules)


def _unknown_judge(rule: Rule, judges: set[str]) -> str | None:
    for name in rule.judges:
        if name not in judges:
            hint = did_you_mean(name, judges)
            return f'rule "{rule.name}" names the judge "{name}", which does not exist.{hint}'
    return None


def _store(
    change: Change,
    known: Definitions,
    given: Mapping[tuple[str, str], Settings],
    retired: list[tuple[str, str]],
) -> Applied:
    applied, rows = Applied(), []
    for key, value in {**given, **{key: known.history[key][-1].value for key in retired}}.items():
        (kind, name), earlier = key, known.history.get(key, [])
        current = earlier[-1] if earlier and not earlier[-1].is_retired else None
        version = version_of(value) if isinstance(value, Judge) else None
        before = (current.value, current.version) if current else (Config().__dict__.get(name), None)
        is_same = before == (value, version)
        action = (
            "retired" if key in retired else "unchanged" if is_same else "updated" if current else "added"
        )
        getattr(applied, action).append(f'{kind} "{name}"')
        if action != "unchanged":
            body = value.model_dump_json(exclude_defaults=True)
            row = {"kind": kind, "name": name, "revision": len(earlier) + 1, "version": version, "body": body}
            rows.append(row | {"is_retired": action == "retired"})
            change.audit(f"{kind} {action}", name, revision=row["revision"], version=version)
    if rows:
        stamp = {
            "sequence": latest_sequence(change.snapshot),
            "saved_at": change.now,
            "saved_by": current_actor(),
        }
        change.append(DEFINITIONS, [row | stamp for row in rows])
    return applied


def latest_sequence(snapshot: Snapshot) -> int:
    """Give the sequence of the latest run that a rule could match."""
    return int(snapshot.rows("grading/latest_sequence")[0]["sequence"])
