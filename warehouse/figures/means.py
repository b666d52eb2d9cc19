"""Every mean, with its weights and its interval, comes from here."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from warehouse.snapshot import Snapshot
from warehouse.statistics.intervals import with_intervals
from warehouse.tables import NUMBER, columns

_PAIR_TERMS = columns(pair_weight=NUMBER, pair_total=NUMBER, pair_products=NUMBER)


def means(
    snapshot: Snapshot, cells: pa.Table, by: Sequence[str], overlaps: pa.Table | None = None
) -> pa.Table:
    """Give a row for each value of `by`, from rows like those of `figures/cells` and `figures/overlaps`."""
    return with_intervals(moments(snapshot, cells, by, overlaps))


def moments(
    snapshot: Snapshot, cells: pa.Table, by: Sequence[str], overlaps: pa.Table | None = None
) -> pa.Table:
    """Give means without intervals, of values that need not lie between 0 and 1."""
    weighted = weights(snapshot, cells, by)
    if overlaps is None:
        terms = _PAIR_TERMS.append(weighted.schema.field("figure")).empty_table()
    else:
        terms = snapshot.query("figures/pair_terms", weights=weighted, pairs=with_figure(overlaps, by))
    return snapshot.query("figures/means", weights=weighted, pair_terms=terms)


def weights(snapshot: Snapshot, cells: pa.Table, by: Sequence[str]) -> pa.Table:
    return snapshot.query("figures/weights", cells=with_figure(cells, by))


def with_figure(rows: pa.Table, by: Sequence[str]) -> pa.Table:
    return rows.append_column("figure", pc.make_struct(*(rows[name] for name in by), field_names=by))
