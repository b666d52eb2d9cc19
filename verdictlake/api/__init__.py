"""The parts of `Lake`, one module per job.

A part imports its pipeline inside its methods, so that reading a lake loads none of them.
"""

import polars as pl
import pyarrow as pa

from warehouse.store import Store


class LakePart:
    store: Store


def frame(rows: pa.Table) -> pl.DataFrame:
    return pl.DataFrame(rows)
