"""What the lake keeps of a campaign: its plan, its state and its answers."""

import re
import secrets
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import xxhash

from pipelines.campaigns.data import modified_at
from pipelines.campaigns.plan import Plan
from pipelines.campaigns.test_sets import Test
from pipelines.grading.graders import all_graders
from pipelines.models.jobs import is_running
from pipelines.run import Run
from pipelines.run_rows import to_rows
from pipelines.user_code import source_of
from warehouse.change import Change
from warehouse.errors import NotFoundError, VerdictlakeError, did_you_mean
from warehouse.snapshot import Snapshot
from warehouse.tables.campaigns import CAMPAIGN_ANSWERS, CAMPAIGN_STATES, CAMPAIGN_TESTS, CAMPAIGNS
from warehouse.tables.runs import RUNS

ACTIVE = ("preparing", "running")
Row = dict[str, Any]


class Slot(NamedTuple):
    """One answer that a campaign asks for."""

    target: str
    position: int
    iteration: int


def run_id_of(campaign_id: str, target_number: int, slot: Slot) -> str:
    """It is the same after a restart, by which a model's paid answers are found again."""
    return f"{campaign_id}.{target_number}.{slot.position}.{slot.iteration}"


def all_campaigns(snapshot: Snapshot, campaign_id: str | None = None) -> list[Row]:
    """Give campaigns as they stand: one whose job has died is `interrupted`."""
    rows = snapshot.rows("campaigns/all", campaign_id=campaign_id)
    for row in rows:
        if row["status"] in ACTIVE and not is_running(snapshot, row["job_id"]):
            row["status"] = "cancelled" if row["is_cancel_asked"] else "interrupted"
    return rows


def find(snapshot: Snapshot, wanted: str) -> Row:
    """Give the campaign with this id, or else the latest with this name."""
    everything = all_campaigns(snapshot, wanted) or all_campaigns(snapshot)
    for row in everything:
        if wanted in (row["campaign_id"], row["name"]):
            return row
    hint = did_you_mean(wanted, (row[key] for row in everything for key in ("campaign_id", "name")))
    raise NotFoundError(
        f'There is no campaign "{wanted}".{hint or " `verdictlake campaign list` shows them."}'
    )


def fingerprint(plan: Plan) -> str:
    digest = xxhash.xxh3_128(plan.model_dump_json(exclude={"max_cost"}).encode())
    for each in plan.sets:
        digest.update(str([modified_at(source) for source in each.data.values()]).encode())
    for target in plan.targets:
        digest.update(source_of(target.python, target.folder or "") if target.python else b"")
    return digest.hexdigest()


def create(change: Change, plan: Plan, its_fingerprint: str) -> str:
    stem = "-".join(re.findall(r"[a-z0-9]+", plan.name.lower()))[:40] or "campaign"
    campaign_id = f"{stem}-{secrets.token_hex(4)}"
    graders = [all_graders()[chosen.name] for chosen in plan.graders or ()]
    campaign = {
        "campaign_id": campaign_id,
        "name": plan.name,
        "type": plan.type,
        "started_at": change.now,
        "targets": [
            {key: getattr(target, key) for key in ("name", "kind", "description", "system_prompt")}
            for target in plan.targets
        ],
        "graders": [
            {"name": each.name, "report_only": each.is_report_only, "needs_expectation": bool(each.expects)}
            for each in graders
        ],
        "grader_model": plan.grader_model and plan.grader_model.model,
        "iterations": plan.iterations,
        "tests": len(plan.tests),
        "is_gated": True,
        "plan": plan.model_dump_json(exclude_defaults=True, exclude={"sets": {"__all__": {"tests"}}}),
        "fingerprint": its_fingerprint,
    }
    tests = [
        {
            "test_id": test.id,
            "prompt": test.requests[0],
            "tags": test.tags,
            "graders": [grader.name for grader in graders if test.suits(grader)],
            "digest": test.digest,
            "test_set": each.name,
            "body": test.model_dump_json(exclude_defaults=True),
            "source_run_id": test.source_run_id,
        }
        for each in plan.sets
        for test in each.tests
    ]
    store_campaign(change, campaign, tests)
    return campaign_id


def store_campaign(change: Change, campaign: Row, tests: Sequence[Row]) -> None:
    change.append(CAMPAIGNS, [campaign])
    owner = {"campaign_id": campaign["campaign_id"]}
    change.append(CAMPAIGN_TESTS, [test | owner | {"position": n} for n, test in enumerate(tests, 1)])


def stored_plan(snapshot: Snapshot, campaign: Row) -> Plan:
    campaign_id = campaign["campaign_id"]
    if campaign["is_imported"]:
        raise VerdictlakeError(f'"{campaign_id}" is an imported report, so it cannot run.')
    rows = snapshot.rows("campaigns/tests", campaign_id=campaign_id, test_id=None)
    if len(rows) < campaign["tests"]:
        raise VerdictlakeError(f'Some tests of "{campaign_id}" were deleted with their runs. Start it anew.')
    tests = defaultdict(list)
    for row in rows:
        tests[row["test_set"]].append(Test.model_validate_json(row["body"]))
    plan = _plan_without_tests(snapshot, campaign_id)
    return plan.model_copy(
        update={"sets": [each.model_copy(update={"tests": tests[each.name]}) for each in plan.sets]}
    )


def _plan_without_tests(snapshot: Snapshot, campaign_id: str) -> Plan:
    return Plan.model_validate_json(snapshot.rows("campaigns/plan", campaign_id=campaign_id)[0]["plan"])


def max_cost_of(snapshot: Snapshot, campaign: Row) -> float | None:
    return (
        None if campaign["is_imported"] else _plan_without_tests(snapshot, campaign["campaign_id"]).max_cost
    )


def cost_of(snapshot: Snapshot, campaign_id: str) -> float | None:
    cost: float | None = snapshot.rows("campaigns/cost", campaign_id=campaign_id)[0]["cost_usd"]
    return cost


def state_of(snapshot: Snapshot, campaign_id: str) -> Row:
    return next(iter(snapshot.rows("campaigns/state", campaign_id=campaign_id)), {"campaign_id": campaign_id})


def update(change: Change, campaign_id: str, **fields: Any) -> None:
    stamp = {"sequence": change.sequence, "updated_at": change.now}
    change.append(CAMPAIGN_STATES, [state_of(change.snapshot, campaign_id) | stamp | fields])


def cancel(change: Change, wanted: str) -> str:
    campaign = find(change.snapshot, wanted)
    campaign_id: str = campaign["campaign_id"]
    if campaign["status"] in ("completed", "cancelled") or campaign["is_imported"]:
        raise VerdictlakeError(f'"{campaign_id}" is {campaign["status"]}, so there is nothing to cancel.')
    is_active = campaign["status"] in ACTIVE
    update(change, campaign_id, is_cancel_asked=True, **({} if is_active else {"status": "cancelled"}))
    change.audit("cancel campaign", campaign_id)
    return campaign_id


def store_answers(change: Change, answers: Sequence[tuple[Slot, Run]]) -> pa.Table:
    """Give the new rows of `RUNS`."""
    rows = to_rows([run for _, run in answers], change)
    change.append(RUNS, rows)
    change.append(
        CAMPAIGN_ANSWERS,
        [
            slot._asdict()
            | {key: getattr(run, key) for key in ("campaign_id", "run_id", "started_at")}
            | {"is_failed": run.status != "completed"}
            for slot, run in answers
        ],
    )
    return rows
