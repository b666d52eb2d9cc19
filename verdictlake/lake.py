"""The Python API's entry point."""

import os

from verdictlake.api.alerting import Alerting
from verdictlake.api.campaigns import Campaigns
from verdictlake.api.evals import Evals
from verdictlake.api.figures import Figures
from verdictlake.api.ingesting import Ingesting
from verdictlake.api.insights import Insights
from verdictlake.api.querying import Querying
from verdictlake.api.starting import Starting
from verdictlake.api.upkeep import Upkeep
from warehouse.store import Store


class Lake(Ingesting, Starting, Figures, Evals, Querying, Insights, Alerting, Campaigns, Upkeep):
    """A lake at `path`, else at `VERDICTLAKE_LAKE`, else at `./lake`.

    Writing creates it; reading a missing one is an error. Each call sees the latest data.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.store = Store(path)

    @property
    def path(self) -> str:
        return self.store.location.uri

    def exists(self) -> bool:
        return self.store.exists()

    def __repr__(self) -> str:
        return f"Lake({self.path!r})"
