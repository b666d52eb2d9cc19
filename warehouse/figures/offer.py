"""What to say when a window holds none of the lake's runs."""

from dataclasses import dataclass

from warehouse.figures.scan import Scan
from warehouse.figures.window import MOST_DAYS, USUAL_DAYS, Window
from warehouse.zones import zone


@dataclass(frozen=True)
class Offer:
    message: str
    window: Window
    """The window that holds the runs."""


def offer(scan: Scan) -> Offer | None:
    (span,) = scan.all_time.rows("figures/run_span", **scan.values)
    if span["runs_in_window"] or not span["runs"]:
        return None
    window, agent = scan.window, scan.filters["agent"]
    first, last = (span[f"{end}_started_at"].astimezone(zone(window.tz)).date() for end in ("first", "last"))
    needed = min((last - first).days + 1, MOST_DAYS)
    days = next(days for days in (window.days, *USUAL_DAYS, needed) if days >= needed)
    side = "before" if last < window.first_day else "after" if first > window.last_day else "outside"
    runs = f'The runs of "{agent}"' if agent else "The lake's runs"
    when = f"on {first}" if first == last else f"from {first} to {last}"
    return Offer(f"{runs} all lie {side} this window, {when}.", Window(days, last, window.tz))
