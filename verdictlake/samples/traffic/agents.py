"""Five made-up agents. Each answers a made-up request, and makes mistakes as often as its habits say."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from random import Random
from typing import Any

from pipelines.run import Step, StepKind

_NAMES = ("Amara", "Bo", "Chen", "Dolores", "Emeka", "Farah", "Gustav", "Hana", "Iñigo", "Jules", "Łucja")
_CITIES = ("Lisbon", "Nairobi", "Osaka", "São Paulo", "Toronto", "Kraków", "Auckland", "Zürich", "Seoul")


@dataclass(frozen=True)
class Habits:
    """The chance of each mistake."""

    misquotes: float = 0.03
    skips_a_tool: float = 0.04
    repeats_a_call: float = 0.04
    omits_a_fact: float = 0.06
    mistypes_an_argument: float = 0.04


@dataclass
class Work:
    """One run, while it is being made up."""

    rng: Random
    luck: Random
    day: date
    habits: Habits
    steps: list[Step] = field(default_factory=list)
    expected: dict[str, Any] = field(default_factory=dict)

    def call(self, name: str, result: Any, *, kind: StepKind = "tool", **arguments: Any) -> None:
        self.expected.setdefault("tool_calls", []).append({"name": name, "args": arguments})
        if self.steps and self._slips(self.habits.skips_a_tool):
            return
        if self._slips(self.habits.mistypes_an_argument):
            arguments = dict(list(arguments.items())[:-1])
        step = Step(kind, name, arguments, result, duration_ms=round(self.luck.lognormvariate(5, 0.7)))
        if self._slips(0.02):
            self.steps.append(Step(kind, name, arguments, error="The service timed out.", duration_ms=5000))
        self.steps += [step] * (self.luck.randint(2, 4) if self._slips(self.habits.repeats_a_call) else 1)

    def amount(self, value: float) -> str:
        if self._slips(self.habits.misquotes):
            value *= self.luck.uniform(1.13, 1.47)
        return f"{value:,.2f}"

    def mention(self, fact: str, sentence: str) -> str:
        self.expected.setdefault("strings", []).append(fact)
        return "" if self._slips(self.habits.omits_a_fact) else f" {sentence}"

    def money(self, low: float, high: float) -> float:
        return round(self.rng.uniform(low, high), 2)

    def reference(self, prefix: str) -> str:
        return f"{prefix}-{self.rng.randint(10_000, 99_999)}"

    def _slips(self, chance: float) -> bool:
        return self.luck.random() < chance


def _double_charge(work: Work) -> tuple[str, str]:
    account, price = work.reference("AC"), work.money(12, 240)
    charges = [{"kind": "hold", "amount": price}, {"kind": "sale", "amount": price}]
    work.call("get_charges", {"charges": charges}, account=account)
    work.call("get_policy", "A hold is released by the bank, usually within a week.", topic="holds")
    question = work.rng.choice(("Why was I charged twice?", "I see the same payment two times on my card."))
    answer = f"You paid ${work.amount(price)} once."
    return f"{question} My account is {account}.", answer + work.mention(
        "hold", "The second line is a hold, which your bank will release."
    )


def _invoice(work: Work) -> tuple[str, str]:
    invoice, plan, usage = work.reference("INV"), work.money(40, 900), work.money(5, 400)
    work.call("get_invoice", {"plan": plan, "overage": usage, "currency": "USD"}, invoice=invoice)
    question = work.rng.choice((f"Why is {invoice} higher than usual?", f"Please break down {invoice}."))
    answer = f"The total is ${work.amount(plan + usage)}, of which your plan is ${work.amount(plan)}."
    return question, answer + work.mention("overage", "The rest is overage on storage.")


def _refund(work: Work) -> tuple[str, str]:
    account, unused = work.reference("AC"), work.money(8, 95)
    work.call("get_subscription", {"status": "cancelled", "unused_credit": unused}, account=account)
    work.call("issue_refund", {"refunded": unused, "to": "card"}, account=account, amount=unused)
    question = f"I cancelled {account} and would like the unused time back. Thanks, {work.rng.choice(_NAMES)}"
    return question, f"I have refunded ${work.amount(unused)}." + work.mention(
        "card", "It goes back to the card that you paid with."
    )


def _parcel(work: Work) -> tuple[str, str]:
    order, parcel, city = work.reference("ORD"), work.reference("PX"), work.rng.choice(_CITIES)
    total, due = work.money(15, 600), work.day + timedelta(days=work.rng.randint(1, 6))
    work.call("get_order", {"status": "shipped", "parcel": parcel, "total": total}, order=order)
    work.call("track_parcel", {"last_seen": city, "due": due.isoformat()}, parcel=parcel)
    question = work.rng.choice((f"Where is {order}?", f"{order} has not arrived. When will it come?"))
    answer = f"Your order of ${work.amount(total)} is on its way, and is due on {due:%A}."
    return question, answer + work.mention(city, f"It was last scanned in {city}.")


def _return(work: Work) -> tuple[str, str]:
    order, label, total = work.reference("ORD"), work.reference("RET"), work.money(15, 300)
    item, reason = work.rng.choice((("boots", "too small"), ("lamp", "broken"), ("jacket", "wrong colour")))
    work.call("get_order", {"status": "delivered", "item": item, "total": total}, order=order)
    work.call("create_return", {"label": label, "refund": total}, order=order, reason=reason)
    answer = f"The return is open, and ${work.amount(total)} comes back to you once we have the {item}."
    return f"I want to send back the {item} from {order}: {reason}.", answer + work.mention(
        label, f"Show the label {label} at any drop-off point."
    )


def _revenue(work: Work) -> tuple[str, str]:
    product = work.rng.choice(("storage", "compute", "support plans", "seats"))
    regions = {name: work.money(20_000, 400_000) for name in ("Americas", "Europe", "Asia Pacific")}
    work.call("describe_table", ["region", "product", "revenue", "booked_on"], table="bookings")
    rows = [{"region": name, "revenue": value} for name, value in regions.items()]
    work.call("run_report", rows, measure="revenue", product=product, by="region")
    leader = max(regions, key=regions.__getitem__)
    table = "\n".join(f"| {name} | ${work.amount(value)} |" for name, value in regions.items())
    total = work.amount(sum(regions.values()))
    answer = f"| Region | Revenue |\n|---|---|\n{table}\n\nThe total is ${total}."
    return f"What is our revenue from {product}, by region?", answer + work.mention(
        f"{leader} leads", f"{leader} leads."
    )


def _flight(work: Work) -> tuple[str, str]:
    origin, destination = work.rng.sample(_CITIES, 2)
    day, booking = (work.day + timedelta(days=work.rng.randint(5, 60))).isoformat(), work.reference("BK")
    fares = {work.reference("FL"): work.money(180, 1900) for _ in range(3)}
    flight, fare = min(fares.items(), key=lambda offer: offer[1])
    flights = [{"flight": number, "fare": price} for number, price in fares.items()]
    work.call("find_flights", flights, origin=origin, destination=destination, day=day)
    work.steps += [
        Step("llm", output=f"The cheapest is {flight}, at ${fare:,.2f}. Shall I book it?"),
        Step("other", "user", work.rng.choice(("Yes, please.", "Go ahead, window seat if possible."))),
    ]
    work.call("check_travel_policy", {"is_allowed": True}, fare=fare)
    work.call("book_flight", {"booking": booking, "charged": fare}, flight=flight)
    answer = f"You are booked to {destination} for ${work.amount(fare)}."
    return f"Book the cheapest flight from {origin} to {destination} on {day}.", answer + work.mention(
        booking, f"Your reference is {booking}."
    )


def _helpdesk(work: Work) -> tuple[str, str]:
    question, topic, advice = work.rng.choice((
        ("The VPN drops every few minutes.", "vpn", "Switch the client to the TCP protocol"),
        ("I have a new phone and cannot sign in.", "authenticator", "Enrol the phone with a backup code"),
        ("The printer upstairs is offline.", "printing", "Add the printer again from the portal"),
        ("My laptop says that its disk is full.", "storage", "Run the clean-up tool in Self Service"),
    ))  # fmt: skip
    ticket, article = work.reference("IT"), f"kb/{topic}"
    found = article if work.luck.random() > 0.12 else "kb/getting-started"
    work.expected["sources"] = [article]
    work.call("search_articles", [{"source": found, "text": f"{advice}."}], kind="retrieval", topic=topic)
    work.call("open_ticket", {"ticket": ticket}, topic=topic, urgency="normal")
    return question, f"{advice}." + work.mention(ticket, f"If that does not help, reply to {ticket}.")


@dataclass(frozen=True)
class Agent:
    name: str
    share: float
    """Of a day's runs."""
    tasks: tuple[Callable[[Work], tuple[str, str]], ...]
    habits: Habits
    rests_at_weekends: bool = False


_USUAL = Habits()
AGENTS = (
    Agent("billing", 0.32, (_double_charge, _invoice, _refund), _USUAL),
    Agent("order-tracking", 0.28, (_parcel, _parcel, _return), replace(_USUAL, misquotes=0.02)),
    Agent("travel-booking", 0.16, (_flight,), replace(_USUAL, skips_a_tool=0.16, repeats_a_call=0.12)),
    Agent("it-helpdesk", 0.14, (_helpdesk,), replace(_USUAL, omits_a_fact=0.2), rests_at_weekends=True),
    Agent("sales-analyst", 0.10, (_revenue,), replace(_USUAL, misquotes=0.05), rests_at_weekends=True),
)
