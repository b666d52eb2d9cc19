"""Grade a sample of your AI agents' runs, and see where quality stands."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipelines.campaigns.toolbox import Toolbox as Toolbox
    from pipelines.campaigns.toolbox import ToolError as ToolError
    from pipelines.grading.findings import Criterion as Criterion
    from pipelines.grading.findings import Measurement as Measurement
    from pipelines.grading.findings import NotApplicable as NotApplicable
    from pipelines.run import Run as Run
    from pipelines.run import Step as Step
    from verdictlake import charts as charts
    from verdictlake.lake import Lake as Lake
    from verdictlake.samples.demo import demo as demo
    from warehouse.errors import VerdictlakeError as VerdictlakeError

# Loaded on first use, so that `verdictlake --help` and worker processes start quickly.
_HOMES = {
    "Criterion": "pipelines.grading.findings",
    "Lake": "verdictlake.lake",
    "Measurement": "pipelines.grading.findings",
    "NotApplicable": "pipelines.grading.findings",
    "Run": "pipelines.run",
    "Step": "pipelines.run",
    "ToolError": "pipelines.campaigns.toolbox",
    "Toolbox": "pipelines.campaigns.toolbox",
    "VerdictlakeError": "warehouse.errors",
    "demo": "verdictlake.samples.demo",
}


def __getattr__(name: str) -> Any:
    if name == "charts":
        return import_module("verdictlake.charts")
    if name not in _HOMES:
        raise AttributeError(f"module 'verdictlake' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return ["charts", *_HOMES]
