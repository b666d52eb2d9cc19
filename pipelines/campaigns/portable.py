"""A report as one JSON file. It holds text and numbers only: nothing in it is ever run or fetched."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from pipelines.campaigns import records
from pipelines.campaigns.config import MAX_ITERATIONS, CampaignType
from pipelines.campaigns.conversation import ARM
from pipelines.campaigns.report import Answer, Figures
from pipelines.grading.graders import all_graders
from warehouse.change import Change
from warehouse.errors import VerdictlakeError
from warehouse.verdicts import record_verdicts

MAX_BYTES = 200_000_000
FORMAT, VERSION = "verdictlake-campaign-report", 1
Name = Annotated[str, Meta(min_length=1, max_length=500)]
Moment = Annotated[datetime, Meta(tz=True)]


class _Heading(Struct):
    format: str = ""
    version: int = 0


class _Target(Struct):
    name: Name
    kind: str
    description: str
    system_prompt: str | None = None


class _Grader(Struct):
    name: Name
    report_only: bool = False
    needs_expectation: bool = False


class _DataSet(Struct):
    name: str
    status: str
    rows: int | None = None
    modified_at: Moment | None = None


class _Test(Struct):
    test_id: Name
    prompt: str
    digest: str
    tags: list[str] = []
    graders: list[str] = []
    source_run_id: str | None = None


class _File(Struct, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    campaign_id: Annotated[str, Meta(pattern=r"^[a-z0-9-]{1,60}\Z")]
    name: Name
    type: CampaignType
    status: Literal["completed", "cancelled", "stopped"]
    message: str | None = None
    started_at: Moment
    updated_at: Moment
    is_gated: bool = False
    iterations: Annotated[int, Meta(ge=1, le=MAX_ITERATIONS)]
    grader_model: str | None = None
    cost_usd: Annotated[float, Meta(ge=0)] | None = None
    summary: Any = None
    """For other readers of the file. An import works the figures out again."""
    targets: Annotated[list[_Target], Meta(min_length=1, max_length=100)]
    graders: Annotated[list[_Grader], Meta(min_length=1, max_length=100)]
    data: list[_DataSet] = []
    tests: list[_Test]
    answers: list[Answer]


def export(figures: Figures, summary: Any) -> bytes:
    campaign = figures.campaign
    if campaign["status"] in records.ACTIVE:
        raise VerdictlakeError(f'"{figures.campaign_id}" is still running. Wait for it, or cancel it.')
    fields = campaign | {
        "status": "stopped" if campaign["status"] == "interrupted" else campaign["status"],
        "data": campaign["data"] or [],
        "summary": summary,
        "tests": figures.query("tests", test_id=None).to_pylist(),
        "answers": [],
    }
    file = msgspec.convert(fields, _File)
    file.answers = figures.answers()
    return msgspec.json.encode(file) + b"\n"


def read_file(path: Path) -> _File:
    try:
        with path.expanduser().open("rb") as file:
            return read(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise VerdictlakeError(f"{path}: cannot read it: {error.strerror}.") from error


def read(content: bytes, name: str) -> _File:
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"It is over the limit of {MAX_BYTES // 10**6} MB")
        content = content.removeprefix(b"\xef\xbb\xbf")
        heading = msgspec.json.decode(content, type=_Heading)
        if heading.format != FORMAT:
            raise ValueError("It is not a file that `campaign export` wrote")
        if heading.version > VERSION:
            raise ValueError(f"Its format is version {heading.version}, which needs a newer verdictlake")
        file = msgspec.json.decode(content, type=_File)
        _check(file)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise VerdictlakeError(
            f"{name}: this report cannot be read. {error}. Nothing was imported."
        ) from error
    return file


def _check(file: _File) -> None:
    targets = _distinct("target", [each.name for each in file.targets])
    graders = _distinct("grader", [each.name for each in file.graders])
    tests = _distinct("test", [each.test_id for each in file.tests])
    _distinct("answer", [(each.target, each.test_id, each.iteration) for each in file.answers])
    for number, answer in enumerate(file.answers, 1):
        is_planned = (
            answer.target in targets and answer.test_id in tests and 1 <= answer.iteration <= file.iterations
        )
        if not (is_planned and _distinct("verdict", [each.grader for each in answer.verdicts]) <= graders):
            raise ValueError(
                f"Answer {number} names a target, test, iteration or grader that the report lacks"
            )
        if not (answer.run.started_at and answer.run.started_at.tzinfo):
            raise ValueError(f"Answer {number} has no start time with a zone")
        answer.run.started_at = answer.run.started_at.astimezone(UTC)


def _distinct(kind: str, names: list[Any]) -> set[Any]:
    if len(distinct := set(names)) < len(names):
        raise ValueError(f"It has the same {kind} twice")
    return distinct


def store(change: Change, file: _File) -> bool:
    """Say whether the report is new to the lake."""
    campaign_id = file.campaign_id
    if records.all_campaigns(change.snapshot, campaign_id):
        return False
    fields = msgspec.to_builtins(msgspec.structs.replace(file, answers=[]), builtin_types=[datetime])
    report_only = {name for name, grader in all_graders().items() if grader.is_report_only}
    is_gated = file.is_gated and all(each.report_only for each in file.graders if each.name in report_only)
    records.store_campaign(change, fields | {"is_gated": is_gated, "tests": len(file.tests)}, fields["tests"])
    state = {key: fields[key] for key in ("status", "message", "data", "cost_usd", "updated_at")}
    records.update(change, campaign_id, is_cancel_asked=False, **state)

    positions = {test.test_id: number for number, test in enumerate(file.tests, 1)}
    numbers = {target.name: number for number, target in enumerate(file.targets, 1)}
    answers, verdicts = [], []
    for answer in file.answers:
        slot = records.Slot(answer.target, positions[answer.test_id], answer.iteration)
        # The file does not choose these, so it cannot replace a run or enter a production figure.
        run_id = records.run_id_of(campaign_id, numbers[answer.target], slot)
        place = {"run_id": run_id, "agent": answer.target, "arm": ARM, "campaign_id": campaign_id}
        answers.append((slot, msgspec.structs.replace(answer.run, **place, pair_id=answer.test_id)))
        verdicts += [
            msgspec.to_builtins(each, builtin_types=[datetime])
            | {"run_id": run_id, "judge": each.grader, "rubric": each.grader}
            for each in answer.verdicts
        ]
    if answers:
        record_verdicts(change, verdicts, records.store_answers(change, answers))
    change.audit("import campaign", campaign_id, name=file.name, answers=len(answers))
    return True
