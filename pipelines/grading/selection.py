"""Turns rules into SQL. The job, its preview and `why` all select runs through this."""

from collections.abc import Sequence
from typing import Any

from pipelines.grading.config import NUMBER_FIELDS, TEXT_FIELDS, Filter, Rule
from warehouse.engine import read_sql


class Selections:
    """Composes conditions on `current_runs`. A rule's values are bound, never written into the SQL."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}

    def matches(self, rules: Sequence[Rule]) -> str:
        """Give a query with one row per run, or pair of runs, and rule that matches it, by its index."""
        parts = []
        for mode in ("single", "pair"):
            cases = [
                f"if({self._all_of(rule)}, {index}, null)"
                for index, rule in enumerate(rules)
                if rule.mode == mode
            ]
            if cases:
                text = read_sql(f"grading/{mode}_matches").replace("{selections}", ", ".join(cases))
                parts.append(f"({text})")
        return " union all by name ".join(parts)

    def conditions(self, rule: Rule) -> list[tuple[str, str]]:
        """Give each condition's SQL, with the words for a run that does not meet it."""
        found = []
        if "*" not in rule.agents:
            found.append((f"agent in {self._bind(rule.agents)}", "The rule does not name the run's agent."))
        if not any(each.field == "status" for each in rule.filters):
            found.append(("status = 'completed'", "The run has not completed."))
        for each in rule.filters:
            words = " ".join([each.field, each.op] + [f'"{_text(each.value)}"'] * (each.value is not None))
            found.append((self._filter(each), f"The filter `{words}` does not hold."))
        return found

    def _all_of(self, rule: Rule) -> str:
        return " and ".join(sql for sql, _ in self.conditions(rule))

    def _filter(self, wanted: Filter) -> str:
        text, items = self._field(wanted.field)
        value = wanted.value
        if wanted.op == "exists":
            return f"coalesce(trim({text}) not in ('', '[]', '{{}}'), false)"
        if wanted.op == "contains" or wanted.field == "tools":
            bound = self._bind(_text(value))
            test = f"coalesce(list_contains({items}, {bound}), contains({text}, {bound}))"
        elif isinstance(value, bool):
            test = f"lower({text}) = {self._bind(_text(value))}"
        elif isinstance(value, str) and wanted.field not in NUMBER_FIELDS:
            test = f"{text} = {self._bind(value)}"
        else:  # A double cannot tell long ids apart, so whole numbers are compared exactly.
            kind = "decimal(38, 12)" if isinstance(value, int) else "double"
            test = f"try_cast({text} as {kind}) = try_cast({self._bind(str(value))} as {kind})"
        return f"{'not ' * (wanted.op == 'not_equals')}coalesce({test}, false)"

    def _field(self, field: str) -> tuple[str, str]:
        """Give SQL for a field as text, and as a list, which is null unless it is one."""
        root, _, path = field.partition(".")
        if field == "tools":
            return "tools::text", "tools"
        if not path:
            return field if field in TEXT_FIELDS else f"{field}::text", "null::text[]"
        source = f"if(is_{root}_json, {root}, null)" if root in TEXT_FIELDS else root
        key = "/" + path.replace("~", "~0").replace("/", "~1")
        nested, flat = self._bind(key.replace(".", "/")), self._bind(key)
        value = f"coalesce(json_extract({source}, {nested}), json_extract({source}, {flat}))"
        return f"({value} ->> '$')", f"if(json_type({value}) = 'ARRAY', {value} ->> '$[*]', null)"

    def _bind(self, value: Any) -> str:
        self.values[name := f"value_{len(self.values)}"] = value
        return f"${name}"


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
