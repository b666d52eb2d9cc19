"""Decides whether a run just read is new, was read before, or is a later state of a known run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain

import msgspec

from pipelines.run_rows import qualified_id

ANY_INPUT = 0
"""The `input_hash` of a trace, whose input and agent may change as its parts arrive."""
INPUT_TO_COME = 1

_UNIQUE_ID_LENGTH = 16


class State(msgspec.Struct):
    row_id: int
    run_id: str
    log_key: int
    input_hash: int
    state_hash: int
    origin: int | None
    agent: str
    is_agent_assumed: bool
    started_at: datetime
    is_time_assumed: bool
    arm: str
    campaign_id: str | None
    status: str
    file: str | None
    format: str | None
    is_id_made: bool = False


STATE_COLUMNS = list(State.__struct_fields__[:-1])


@dataclass
class KnownRun:
    current: State
    stored: State | None = None
    """Its current state in the lake."""
    seen: set[int] = field(default_factory=set)


class Ledger:
    """Holds the runs whose ids more than one row claims. Feed it states in the order that they were read."""

    def __init__(
        self, stored: Iterable[tuple[State, bool]], deleted: Iterable[tuple[str, int | None]]
    ) -> None:
        self.runs: dict[str, KnownRun] = {}
        self.run_ids: dict[int, str] = {}
        """For each row that was fed and not deleted, the run that it is a state of."""
        self.qualified: list[str] = []
        self._by_input: dict[int, dict[int, list[KnownRun]]] = defaultdict(lambda: defaultdict(list))
        self._deleted: dict[str, set[int | None]] = defaultdict(set)
        for run_id, input_hash in deleted:
            self._deleted[run_id].add(input_hash)
        for state, is_current in sorted(stored, key=lambda each: not each[1]):
            if is_current:
                self._admit(state).stored = state
            if state.run_id in self.runs:
                self.runs[state.run_id].seen.add(state.state_hash)

    def feed(self, state: State) -> None:
        """Change the state to what should be stored, if it should be."""
        known = self._find(state)
        if known is None:
            other_id = qualified_id(state.run_id, state.agent, state.input_hash, state.origin)
            if other_id in self._deleted or self._is_deleted(state):
                return
            if other_id in self.runs:
                known = self.runs[other_id]
            else:
                if state.run_id in self.runs or state.run_id in self._deleted:
                    state.run_id = other_id
                    self.qualified += [] if state.is_id_made else [other_id]
                known = self._admit(state)
        if known.current is not state and _is_later(state, known):
            _keep_assumptions(state, known.current)
            if state.input_hash != known.current.input_hash:
                self._by_input[state.log_key][known.current.input_hash].remove(known)
                self._by_input[state.log_key][state.input_hash].append(known)
            known.current = state
        known.seen.add(state.state_hash)
        self.run_ids[state.row_id] = known.current.run_id

    def _admit(self, state: State) -> KnownRun:
        known = self.runs[state.run_id] = KnownRun(state)
        self._by_input[state.log_key][state.input_hash].append(known)
        return known

    def _find(self, state: State) -> KnownRun | None:
        family = self._by_input[state.log_key]
        if state.input_hash in (ANY_INPUT, INPUT_TO_COME):
            candidates = list(chain(*family.values()))
        else:
            candidates = [*family[state.input_hash], *family[INPUT_TO_COME], *family[ANY_INPUT]]
        same = [each for each in candidates if _is_same_run(state, each.current)]
        return max(same, key=lambda each: each.current.agent == state.agent, default=None)

    def _is_deleted(self, state: State) -> bool:
        inputs = self._deleted.get(state.run_id, set())
        is_open = state.input_hash in (ANY_INPUT, INPUT_TO_COME)
        return bool(inputs if is_open else inputs & {None, ANY_INPUT, INPUT_TO_COME, state.input_hash})


def _is_same_run(state: State, known: State) -> bool:
    if ANY_INPUT in (state.input_hash, known.input_hash):
        return True
    if state.origin is not None and known.origin not in (None, state.origin):
        return False
    if state.agent == known.agent:
        return True
    # A file's name is weak evidence: it tells apart two exports that number their rows, and no more.
    if state.is_id_made or not (state.is_agent_assumed or known.is_agent_assumed):
        return False
    is_unique = len(state.run_id) >= _UNIQUE_ID_LENGTH
    return is_unique or state.file == known.file or "running" in (state.status, known.status)


def _is_later(state: State, known: KnownRun) -> bool:
    current = known.current
    if state.state_hash == current.state_hash:
        return False
    if state.input_hash == ANY_INPUT:
        return True
    if state.status == "running" and current.status != "running":
        return False
    # An older state comes back only if the file that replaced it now says so.
    return state.state_hash not in known.seen or state.file == current.file


def _keep_assumptions(state: State, earlier: State) -> None:
    state.run_id = earlier.run_id
    if state.is_agent_assumed:
        state.agent, state.is_agent_assumed = earlier.agent, earlier.is_agent_assumed
    if state.is_time_assumed:
        state.started_at, state.is_time_assumed = earlier.started_at, earlier.is_time_assumed
