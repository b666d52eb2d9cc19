"""The numbers that tool results hold, and those that follow from them.

Among enough sums and ratios any figure turns up by chance. So only related values are combined: those of
one column or record, those of a very small result, and those that the answer itself sets side by side.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations, pairwise, permutations
from typing import Any

from pipelines.grading.graders.reading.figures import Figure, figures_in, numbers_in, with_decimal_points
from pipelines.grading.graders.reading.values import parsed
from pipelines.run import Step

_FEW = 6
_MOST_OPERANDS = 24
_LARGEST = 1e100
_UNITS = {"cents": 100, "ms": 1000}
_ID_KEY = re.compile(r"(?:^|_)id$|[a-z]Id$")
_NUMERIC = re.compile(r"[-$€£]{0,2}\d[\d,]{0,30}(?:\.\d+)?%?")

Derived = Iterator[tuple[float, str]]


class ToolNumbers:
    """Each kind of number is worked out only when a figure is still unexplained."""

    def __init__(self, calls: Sequence[Step]) -> None:
        self.stated: dict[float, str] = {}
        self._columns: dict[tuple[int, str], list[float]] = defaultdict(list)
        self._records: list[list[float]] = []
        self._lists: list[list[Any]] = []
        self._texts: list[tuple[tuple[int, str], str]] = []
        for place, call in enumerate(calls):
            self._tool = call.name or "a tool"
            self._read(parsed(call.output), (place, self._tool))
            self._read(call.error, (place, "error"))

    def _read(self, value: Any, column: tuple[int, str]) -> float | None:
        if isinstance(value, dict):
            read = [self._read(inner, (column[0], f"{column[1]}.{key}")) for key, inner in value.items()]
            self._records.append([number for number in read if number is not None])
        elif isinstance(value, list):
            self._lists.append(value)
            for inner in value:
                if isinstance(inner, list):  # A row of a table without names for its columns.
                    self._lists.append(inner)
                    inner = dict(enumerate(inner))
                self._read(inner, column)
        elif isinstance(value, str) and not _NUMERIC.fullmatch(value):
            self._texts.append((column, value))
            for number in numbers_in(value):
                self.stated.setdefault(number, self._tool)
        elif isinstance(value, int | float | str) and not isinstance(value, bool):
            number = abs(_number_of(value) if isinstance(value, str) else value)
            if number < _LARGEST:
                self.stated.setdefault(number, self._tool)
                key = column[1].rpartition(".")[2]
                if divisor := _UNITS.get(key.rpartition("_")[2]):
                    self.stated.setdefault(number := number / divisor, self._tool)
                if not _ID_KEY.search(key):
                    self._columns[column].append(-number if str(value).startswith("-") else number)
                    return number
        return None

    @cached_property
    def columns(self) -> list[tuple[str, list[float]]]:
        """Each result's values of one field, and that field's values over all results."""
        columns = defaultdict(list, self._columns)
        for column, text in self._texts:
            if " " in text or "\n" in text:
                columns[column] = columns[column] + [figure.value for figure in figures_in(text)]
        overall: dict[str, list[float]] = defaultdict(list)
        for (_, name), values in columns.items():
            overall[name] += values
        distinct = {(name, tuple(values)) for (_, name), values in columns.items()}
        distinct |= {(name, tuple(values)) for name, values in overall.items()}
        return [(name, list(values)) for name, values in sorted(distinct) if values]

    @cached_property
    def aggregates(self) -> list[tuple[float, str]]:
        return [(abs(value), how) for value, how in self._aggregates()]

    def _aggregates(self) -> Derived:
        for name, values in self.columns:
            if len(values) > 1:
                yield sum(values), f"the total of {name}"
                yield sum(values) / len(values), f"the mean of {name}"
                yield len(values), f"the count of {name}"
        for items in self._lists:
            yield len(items), "the length of a list in the results"
            yield from _by_group([item for item in items if isinstance(item, dict)])

    @cached_property
    def related(self) -> list[tuple[float, float]]:
        """Pairs of values that an answer could sensibly combine without showing them."""
        groups = [values for _, values in self.columns] + [r for r in self._records if len(r) <= _FEW]
        everything = [value for _, values in self.columns for value in values]
        if len(set(everything)) <= _FEW:
            groups.append(list(set(everything)))
        pairs: dict[tuple[float, float], None] = {}
        if len(everything) <= 20 * _FEW:
            for group in groups:
                if len(group) <= 4 or (group is groups[-1] and len(group) <= _FEW):
                    pairs |= dict.fromkeys(combinations(group, 2))
                else:
                    pairs |= dict.fromkeys(
                        [(group[0], group[-1]), (min(group), max(group)), *pairwise(group[-2:])]
                    )
        return list(pairs)

    def shares(self) -> Derived:
        for name, values in self.columns:
            if len(values) > 1 and (total := sum(values)):
                for value in values if len(values) <= 2 * _FEW else [max(values)]:
                    yield 100 * value / total, f"{value:.12g} as a share of the total of {name}"
        for items in self._lists:
            for count in _group_sizes([item for item in items if isinstance(item, dict)]):
                yield 100 * count / len(items), f"{count} of {len(items)} rows"


def _number_of(cell: str) -> float:
    return numbers_in(with_decimal_points(cell) if "," in cell else cell)[0]


def explain(figure: Figure, numbers: ToolNumbers) -> tuple[float, str] | None:
    """Find the figure in the results, as it is or rounded."""
    if figure.value in numbers.stated:
        return figure.value, f"Returned by {numbers.stated[figure.value]}."
    for value, tool in numbers.stated.items():
        if figure.low <= value <= figure.high:
            return value, f"{tool} returned {value:.12g}."
        if figure.is_percent and value < 1 and figure.low <= value * 100 <= figure.high:
            return value * 100, f"{tool} returned {value:.12g}."
    return None


def derive(
    figure: Figure, numbers: ToolNumbers, shown: Sequence[float], counts: Sequence[float]
) -> tuple[float, str] | None:
    """Find the figure as a total or the like, as arithmetic on related values or those `shown`, or as a
    multiple of a shown one."""
    shown = shown[-_MOST_OPERANDS:]
    multiples = ((count * value, f"{count:g} × {value:.12g}") for count in counts for value in shown)
    for value, how in chain(_candidates(figure.is_percent, numbers, shown), multiples):
        if figure.low <= abs(value) <= figure.high:
            return abs(value), f"Follows from the results: {how}."
    return None


def _candidates(is_percent: bool, numbers: ToolNumbers, shown: Sequence[float]) -> Derived:
    pairs = [*combinations(shown, 2), *numbers.related]
    if is_percent:
        yield from numbers.shares()
        yield from _percentages(pairs)
        yield from ((value, how) for value, how in numbers.aggregates if how.startswith("the mean"))
        return
    yield from numbers.aggregates
    yield from _arithmetic(pairs)
    if len(shown) > 2:
        for first in range(len(shown) - 2):
            for last in range(first + 3, len(shown) + 1):
                yield sum(shown[first:last]), "the sum of figures in the answer"


def _arithmetic(pairs: Iterable[tuple[float, float]]) -> Derived:
    for a, b in pairs:
        a, b = max(abs(a), abs(b)), min(abs(a), abs(b))
        yield a + b, f"{a:.12g} + {b:.12g}"
        yield a - b, f"{a:.12g} − {b:.12g}"
        yield a * b, f"{a:.12g} × {b:.12g}"
        if b and (b == int(b) or a % b == 0) and a / b >= 10:
            yield a / b, f"{a:.12g} / {b:.12g}"


def _percentages(pairs: Iterable[tuple[float, float]]) -> Derived:
    for pair in pairs:
        for a, b in permutations(pair):
            if b:
                yield 100 * a / b, f"{a:.12g} as a share of {b:.12g}"
                yield 100 * (a - b) / b, f"the change from {b:.12g} to {a:.12g}"


def _groups(rows: list[dict[str, Any]]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Split rows by each field that has a few repeating values, such as a status."""
    for key in rows[0] if len(rows) > 2 else ():
        labels = Counter(row.get(key) for row in rows if isinstance(row.get(key), str | bool))
        if 1 < len(labels) < min(len(rows), 2 * _FEW):
            for label in labels:
                yield f"{key} is {label}", [row for row in rows if row.get(key) == label]


def _group_sizes(rows: list[dict[str, Any]]) -> list[int]:
    return [len(group) for _, group in _groups(rows)]


def _by_group(rows: list[dict[str, Any]]) -> Derived:
    fields = [key for key in (rows[0] if rows else ()) if all(_is_amount(row.get(key)) for row in rows)]
    fields = [key for key in fields if not _ID_KEY.search(key)]
    for a, b in combinations(fields[:4], 2):
        yield sum(row[a] * row[b] for row in rows), f"the total of {a} × {b}"
    for where, group in _groups(rows):
        yield len(group), f"the count of rows where {where}"
        for key in fields:
            yield sum(row[key] for row in group), f"the total of {key} where {where}"


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < _LARGEST
