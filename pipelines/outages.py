"""Carries a job through a time when the lake cannot be reached."""

from collections.abc import Callable
from typing import TypeVar

import tenacity

from pipelines.progress import Progress
from warehouse.errors import StorageError

T = TypeVar("T")

PATIENCE_SECONDS = 3_600


def through_outage(
    step: Callable[[], T], progress: Progress, gives_up: Callable[[], bool] = lambda: False
) -> T:
    """Repeat a step until the storage answers. A write that seemed to fail may have been stored."""

    def say(state: tenacity.RetryCallState) -> None:
        if state.attempt_number == 1 and state.outcome:
            cause = str(state.outcome.exception()).partition("\n")[0]
            progress.say(f"{cause}\nThe job holds its results, and keeps trying for up to an hour.")

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(StorageError),
        wait=tenacity.wait_exponential(0.25, max=5),
        stop=lambda state: gives_up() or (state.seconds_since_start or 0) > PATIENCE_SECONDS,
        before_sleep=say,
        reraise=True,
    )(step)
