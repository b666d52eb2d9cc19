"""Who may use the app, and how each of them hears of alerts."""

import re
from datetime import datetime

import msgspec

from warehouse.change import Change
from warehouse.errors import NotFoundError, VerdictlakeError, did_you_mean
from warehouse.snapshot import Snapshot
from warehouse.tables.alerts import MEMBERS

ROLES = ("viewer", "admin")
_ADDRESS = re.compile(r"[\w.+'%=-]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){0,8}")


class Member(msgspec.Struct, frozen=True, kw_only=True):
    email: str
    role: str = "viewer"
    by_email: bool = True
    by_bell: bool = True
    added_at: datetime
    email_since: datetime

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"


def canonical(email: str) -> str:
    return email.strip().lower()


def read_members(snapshot: Snapshot) -> dict[str, Member]:
    return {row["email"]: Member(**row) for row in snapshot.rows("members/all")}


def set_member(change: Change, email: str, **choices: str | bool | None) -> Member:
    """Add or edit a member. A choice that is None keeps its value."""
    email = canonical(email)
    given = {name: value for name, value in choices.items() if value is not None}
    if not _ADDRESS.fullmatch(email):
        raise VerdictlakeError(f'"{email}" is not one email address, such as ada@example.com.')
    if given.get("role", "viewer") not in ROLES:
        raise VerdictlakeError(f'A role is admin or viewer, not "{given["role"]}".')
    members = read_members(change.snapshot)
    known = members.get(email)
    before = known or Member(email=email, added_at=change.now, email_since=change.now)
    member = msgspec.structs.replace(before, **given)
    if member.by_email and not before.by_email:
        member = msgspec.structs.replace(member, email_since=change.now)
    if member != known:
        _store(change, members, members | {email: member})
        settings = {"role": member.role, "by_email": member.by_email, "by_bell": member.by_bell}
        change.audit("member updated" if known else "member added", email, **settings)
    return member


def remove_member(change: Change, email: str) -> None:
    email = canonical(email)
    members = read_members(change.snapshot)
    if email not in members:
        raise NotFoundError(f'"{email}" is not a member.{did_you_mean(email, members)}')
    _store(change, members, {key: member for key, member in members.items() if key != email})
    change.audit("member removed", email)


def _store(change: Change, before: dict[str, Member], after: dict[str, Member]) -> None:
    admins = [member.email for member in before.values() if member.is_admin]
    if admins and after and not any(member.is_admin for member in after.values()):
        raise VerdictlakeError(f"{admins[0]} is the only admin. Make another member an admin first.")
    change.replace(MEMBERS, [msgspec.structs.asdict(member) for member in after.values()])
