"""One drawing of a page: the lake, who is looking, and what the URL asks for."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar, cast
from urllib.parse import urlencode

import streamlit as st

from verdictlake.api.figures import Names
from verdictlake.api.slice import Slice
from verdictlake.lake import Lake
from verdictlake.pages.kit.access import Viewer
from warehouse.change import ACTOR
from warehouse.errors import VerdictlakeError

if TYPE_CHECKING:
    from pipelines.grading.config import Config

T = TypeVar("T")

HOME = "overview"
ALL_TIME = "all"
_QUARTER_HOUR = 900


@dataclass(frozen=True)
class Filters:
    window: str = "30d"
    end: str | None = None
    tz: str = "UTC"
    agent: str | None = None
    rubric: str | None = None
    judge: str | None = None

    @classmethod
    def from_url(cls, names: tuple[str, ...]) -> Self:
        """Read the named filters, and those of time. A page ignores the others, and passes them on."""
        wanted = ("window", "end", "tz", *names)
        return cls(**{name: value for name in wanted if (value := st.query_params.get(name))})

    def resolved(self, lake: Lake) -> Self:
        """Turn the window of all time into its number of days."""
        if self.window != ALL_TIME or not lake.exists():
            return self
        return replace(self, window=lake.whole_window(self.end, self.tz))


@dataclass(frozen=True)
class Visit:
    lake: Lake
    viewer: Viewer
    filters: Filters
    routes: Mapping[str, st.Page]

    @cached_property
    def view(self) -> Slice:
        """The filters' figures. A slice keeps what it has worked out, so every viewer shares one."""
        return self.cached("view", lambda: self.lake.slice(**asdict(self.filters)))

    @cached_property
    def lake_version(self) -> str:
        return self.lake.store.snapshot().version

    @property
    def names(self) -> Names:
        return self.remembered("names", self.lake.names)

    @property
    def config(self) -> "Config":
        return self.remembered("config", self.lake.config)

    def remembered(self, name: Hashable, compute: Callable[[], T]) -> T:
        """Remember a result that no filter affects, for all viewers, until the lake changes."""
        return cast(T, _remembered(repr((name, self.lake.path, self.lake_version)), compute))

    def cached(self, name: str, compute: Callable[[], T], *key: Hashable) -> T:
        """Remember a result, for all viewers, until the lake, the filters, the day or `key` changes."""
        # In every time zone, a day begins on a quarter of an hour.
        period = datetime.now(UTC).timestamp() // _QUARTER_HOUR
        return self.remembered((name, self.filters, period, key), compute)

    def param(self, name: str) -> str | None:
        return st.query_params.get(name) or None

    def params(self, **changes: object) -> dict[str, str]:
        """Give the shared filters in the URL, with some parameters set, or removed by None."""
        shared = {field.name: self.param(field.name) for field in fields(Filters)}
        return {name: str(value) for name, value in (shared | changes).items() if value is not None}

    def link(self, path: str, /, **changes: object) -> str:
        query = urlencode(self.params(**changes))
        return f"./{'' if path == HOME else path}{'?' if query else ''}{query}"

    def run_link(self, run_id: str) -> str:
        return self.link("eval", run=run_id)

    def go(self, path: str, /, **changes: object) -> NoReturn:
        st.switch_page(self.routes[path], query_params=self.params(**changes))

    def require_admin(self) -> None:
        if not self.viewer.is_admin:
            raise VerdictlakeError("Only an admin can do that. Nothing was changed.")
        ACTOR.set(self.viewer.name)  # Callbacks and fragments run without the shell, which sets it too.

    def audit(self, action: str, subject: str, **detail: object) -> None:
        """Log what a person did, where the same work by a scheduled job would only flood the log."""
        self.lake.store.write(lambda change: change.audit(action, subject, **detail))


@st.cache_resource(max_entries=128, ttl=_QUARTER_HOUR, show_spinner=False)
def _remembered(state: str, _compute: Callable[[], Any]) -> Any:
    return _compute()
