import random

import pytest

from tests.support.graded import call, finding, run_of, said, score, user

ORDERS = [
    {"order_id": 9001, "status": "paid", "amount": 120.5},
    {"order_id": 9002, "status": "paid", "amount": 310.25},
    {"order_id": 9003, "status": "refunded", "amount": 64.0},
    {"order_id": 9004, "status": "paid", "amount": 505.25},
]


def judged(answer, result, **fields):
    return score("numeric_invariant", run_of(answer, call(result=result), **fields))


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ("The balance is $1,204.50.", {"balance": 1204.5}),
        ("The balance is 1204.5.", "balance: 1,204.50 USD"),
        ("The balance is $1,204.50.", '{"balance": "1204.5"}'),
        ("It is $1,204.50.", {"balance_cents": 120450}),
        ("It is $1,205.", {"balance": 1204.5}),
        ("It is about $1,200.", {"balance": 1204.5}),
        ("Revenue was $1.2M.", {"revenue": 1_204_500}),
        ("Revenue was 1.2 million.", {"revenue": 1_204_500}),
        ("Over 1,200 people came.", {"visitors": 1287}),
        ("The error rate is 12.3%.", {"rate": 0.1234}),
        ("You were refunded $40.", {"amount": -40}),
        ("They total $1,000.00.", ORDERS),
        ("The average is $250.", ORDERS),
        ("There are 4 orders.", ORDERS),
        ("The paid ones total $936.", ORDERS),
        ("25% were refunded.", ORDERS),
        ("Sales grew 25%, from 800 to 1,000.", {"before": 800, "after": 1000}),
        ("That is 200 more.", {"before": 800, "after": 1000}),
        ("Seats are $174, so for three people it is $522.", {"price": 174}),
        ("残高は1,204.50円です。", {"balance": 1204.5}),
        ("Der Saldo ist 1.204,50 €.", {"balance": 1204.5}),
        ("Le solde est de 1\u202f204,50 €.", {"balance": 1204.5}),
        ("Der Saldo ist CHF 1'204.50.", {"balance": 1204.5}),
        ("Es kamen 1.287 Gäste, 12,3 % mehr.", {"visitors": 1287, "growth": 0.1234}),
        ("Der Umsatz war 1.204.500 €.", {"revenue": 1_204_500}),
        ("It is ₹1,20,450.", {"balance": 120450}),
        ("It is ₹1,20,450.", "Balance: ₹1,20,450"),
        ("It is 1204.5.", "Saldo: 1.204,50 EUR"),
        ("It is 40.5.", {"amount": "40,50"}),
        ("The sizes are 38,42.", {"sizes": [38, 42]}),
        ("It weighs 1.287 kg.", {"weight": 1.287}),
    ],
)
def test_a_figure_that_is_reformatted_rounded_or_derived_agrees(answer, result):
    assert judged(answer, result) == 1


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ("The balance is $1,240.50.", {"balance": 1204.5}),
        ("The balance is $1,204.60.", {"balance": 1204.5}),
        ("The balance is $12,045.", {"balance": 1204.5}),
        ("It is about $1,500.", {"balance": 1204.5}),
        ("Revenue was $1.3M.", {"revenue": 1_204_500}),
        ("Over 1,300 people came.", {"visitors": 1287}),
        ("The error rate is 21.3%.", {"rate": 0.1234}),
        ("They total $1,100.00.", ORDERS),
        ("There are 7 orders.", ORDERS),
        ("Der Saldo ist 1.240,50 €.", {"balance": 1204.5}),
        ("Es sind 40,75 €.", {"amount": 40.25}),
        ("It is $1,204.", {"balance": 1.204}),
        ("Sales grew 35%.", {"before": 800, "after": 1000}),
    ],
)
def test_a_figure_that_the_results_do_not_give_fails(answer, result):
    assert judged(answer, result) == 0


@pytest.mark.parametrize(
    "answer",
    [
        "It shipped on 2026-12-01 at 09:30.",
        "It arrives on December 3rd, 2026, or on 4 January.",
        "It was due 12/01/2026, by 5 pm.",
        "Order #88123 and ticket 4471 are open; see INV-2207.",
        "Flight HAT271 is paid with the card ending in 7803.",
        "Call +1 415 555 0134 or see https://example.com/help/404.",
        "Upgrade to 2.14.1 on 10.0.0.12.",
        "1. Open the app\n2. Sign in",
        "We have been open since 2019.",
    ],
)
def test_dates_ids_and_list_numbers_are_not_quantities(answer):
    assert judged(answer, {"balance": 77.5}) is None


def test_each_figure_is_a_criterion_that_quotes_the_answer():
    found = finding("numeric_invariant", run_of("$40.00 is held and $95 is due.", call(result={"held": 40})))
    assert [(c.name, c.points, c.evidence) for c in found] == [("40.00", 1, ["40.00"]), ("95", 0, ["95"])]


def test_a_figure_with_a_decimal_comma_is_quoted_as_written():
    found = finding("numeric_invariant", run_of("Es sind 1.204,50 €.", call(result={"due": 1204.5})))
    assert [(c.name, c.evidence) for c in found] == [("1.204,50", ["1.204,50"])]


def test_a_figure_from_the_question_neither_passes_nor_fails():
    assert judged("In the last 30 days, nothing.", [], input="Orders in the last 30 days?") is None


def test_a_total_worked_out_in_an_earlier_reply_may_be_repeated_but_an_invented_one_may_not():
    fares = call(result=[{"fare": fare} for fare in (86, 123, 333, 95, 167, 294, 51, 412)])

    def repeating(total):
        working = said(f"The legs are $123 and $167: ${total} in all.")
        return score("numeric_invariant", run_of(f"Booked for ${total}.", fares, working, user("Book it.")))

    assert (repeating(290), repeating(280)) == (1, 0)


def test_without_a_tool_call_it_does_not_apply():
    assert score("numeric_invariant", run_of("It costs $40.")) is None


def test_an_invented_amount_seldom_follows_by_chance():
    chance = random.Random(7)
    passes = 0
    for _ in range(200):
        rows = [
            {"amount": chance.randint(1000, 90000) / 100, "items": chance.randint(1, 9)} for _ in range(20)
        ]
        passes += judged(f"You owe ${chance.randint(1000, 900000) / 100:,.2f}.", rows)
    assert passes <= 2
