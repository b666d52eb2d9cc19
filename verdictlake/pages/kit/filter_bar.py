"""The filters that pages share. They live in the URL."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

import streamlit as st

from verdictlake.pages.kit import ui
from verdictlake.pages.kit.visit import ALL_TIME, Filters, Visit
from warehouse.zones import zone_names

_WINDOWS = ("7d", "30d", "90d", ALL_TIME)


def show_filters(visit: Visit, names: Sequence[str]) -> None:
    for name in names:
        if name != "window":
            _choose_name(visit, name)
    if "window" in names:
        _choose_window(visit.filters)


def _choose_name(visit: Visit, name: str) -> None:
    chosen = getattr(visit.filters, name)
    st.selectbox(
        name.capitalize(),
        _including(chosen, getattr(visit.names, f"{name}s")),
        index=None,
        placeholder=f"All {name}s",
        label_visibility="collapsed",
        width=160 if chosen is None else min(max(160, 80 + 7 * len(chosen)), 220),
        **ui.in_url(name, chosen),
    )


def _choose_window(filters: Filters) -> None:
    window = st.query_params.get("window") or filters.window
    st.segmented_control(
        "Window",
        _including(window, _WINDOWS),
        format_func=ui.escape_markdown,
        required=True,
        label_visibility="collapsed",
        **ui.in_url("window", window, Filters.window),
    )
    end = None
    with suppress(ValueError):  # The page itself says what is wrong with the date.
        end = date.fromisoformat(filters.end or "")
    label = f"to {end or 'today'}" + ("" if filters.tz == Filters.tz else f", {filters.tz}")
    with st.popover(ui.escape_markdown(label), key="window-end"):
        st.date_input("Last day", None, date.min, format="YYYY-MM-DD", **ui.in_url("end", end))
        zones = _including(filters.tz, zone_names())
        st.selectbox("Days are counted in", zones, **ui.in_url("tz", filters.tz, Filters.tz))


def _including(chosen: str | None, options: Sequence[str]) -> Sequence[str]:
    """Keep a value from the URL in sight even when it matches nothing, so that it can be cleared."""
    return options if chosen is None or chosen in options else [*options, chosen]
