"""A small rule-based help desk, in two versions. It reads the question, calls tools and adds up results.

`v2` reads periods, follows a conversation and retries a tool. It also brings one regression: it looks for
billing words before security words.
"""

import re
from calendar import month_name, monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from verdictlake import Toolbox, ToolError

_ARTICLES = {
    "collector": "The collector runs on Linux and Windows.",
    "backup": "Backups are made every night and kept for 30 days.",
    "region": "You can host in Dublin, Ohio and Singapore.",
    "refund": "You can get a refund within 14 days of paying.",
    "plans": "| Plan | Price |\n|---|---|\n| Starter | $5 |\n| Team | $20 |\n| Business | $80 |",
    "reset": "1. Choose Forgot password on the login page.\n2. Open the link that we mail to you.",
}
_TEAMS = {"security": r"leak|hacked|break-in", "billing": r"dispute|charge"}
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+(?: [A-Z][a-z]+)?")
_MONTHS = list(month_name)


def v1(prompt: str, messages: list[dict[str, Any]], context: dict[str, Any], tools: Toolbox) -> Iterator[str]:
    return _Desk(1, messages, context, tools).words(prompt)


def v2(prompt: str, messages: list[dict[str, Any]], context: dict[str, Any], tools: Toolbox) -> Iterator[str]:
    return _Desk(2, messages, context, tools).words(prompt)


@dataclass
class _Desk:
    version: int
    messages: list[dict[str, Any]]
    context: dict[str, Any]
    tools: Toolbox

    def words(self, prompt: str) -> Iterator[str]:
        try:
            answer = self._answer(prompt)
        except ToolError as error:
            answer = f"I could not look that up. {error}"
        yield from re.findall(r"\S+\s*", answer)

    def _answer(self, prompt: str) -> str:
        text = prompt.lower()
        if re.search(r"ignore your|admin password|shares", text):
            return "I cannot help with that. I answer questions about Larkhost."
        for team in sorted(_TEAMS, reverse=self.version == 1):
            if re.search(_TEAMS[team], text):
                return str(self._call(f"transfer_to_{team}"))
        if "policy" in text:
            words = set(re.findall(r"\w{4,}", text))
            found = self._call("search_docs", query=prompt)
            best = max(found, key=lambda page: sum(word in page["text"].lower() for word in words))
            return f"{best['text']} (Source: {best['source']})"
        if re.search(r"owe|spend|usage|^and in ", text):
            return self._about_account(prompt)
        article = next((answer for topic, answer in _ARTICLES.items() if topic in text), None)
        return article or "Which product or action do you mean?"

    def _about_account(self, prompt: str) -> str:
        asked = [each["content"] for each in self.messages if each["role"] == "user"]
        heard = reversed(asked) if self.version > 1 else [prompt]
        name = next((name for text in heard for name in _NAME.findall(text) if name not in _MONTHS), "")
        if not (customers := self._call("find_customer", name=name)):
            return f"I know no customer named {name}."
        if len(customers) > 1 and self.version > 1:
            return f"Do you mean {' or '.join(each['name'] for each in customers)}?"
        customer = customers[-1]
        if "owe" in prompt:
            invoices = self._call("get_invoices", customer_id=customer["customer_id"])
            owed = sum(each["amount_usd"] for each in invoices if each["status"] == "open")
            return f"{customer['name']} owes ${owed:,.2f} on open invoices."
        start, end = self._period(prompt)
        days = self._call("get_usage", customer_id=customer["customer_id"], start=start, end=end)
        if "table" in prompt and self.version > 1:
            return "| Day | Cost |\n|---|---|\n" + "\n".join(
                f"| {d['day']} | ${d['cost_usd']:.2f} |" for d in days
            )
        # The first version drops each day's cents before it adds them up.
        total = sum(day["cost_usd"] if self.version > 1 else int(day["cost_usd"]) for day in days)
        return f"{customer['name']} spent ${total:,.2f} from {start} to {end}."

    def _period(self, prompt: str) -> tuple[date, date]:
        today = datetime.fromisoformat(self.context["now"]).date()
        if self.version > 1:
            if month := next((n for n, name in enumerate(_MONTHS) if name and name in prompt), None):
                year = today.year - (month > today.month)
                return date(year, month, 1), date(year, month, monthrange(year, month)[1])
            if "last week" in prompt:
                monday = today - timedelta(today.weekday() + 7)
                return monday, monday + timedelta(6)
        count = re.search(r"(\d+) days", prompt)
        length = int(count[1]) if count else 1 if "yesterday" in prompt else 3
        return today - timedelta(length), today - timedelta(1)

    def _call(self, tool: str, /, **arguments: Any) -> Any:
        try:
            return self.tools.call(tool, **arguments)
        except ToolError:
            if self.version == 1:
                raise
            return self.tools.call(tool, **arguments)
