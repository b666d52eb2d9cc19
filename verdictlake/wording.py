"""Figures as short phrases."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def signed(difference: float) -> str:
    return f"{round(difference, 2) + 0:+.2f}"


def mean_and_range(mean: float | None, low: float | None, high: float | None) -> str:
    return "no score" if mean is None else f"{mean:.2f} ({low:.2f} to {high:.2f})"
