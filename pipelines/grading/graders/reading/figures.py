"""Finds the quantities that a text states. Dates, times, ids and list numbers are not quantities."""

import re
from typing import NamedTuple

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
NUMBER_WORDS = (
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
_COUNT_IN_WORDS = re.compile(rf"\b(?:{'|'.join(NUMBER_WORDS[1:])})\b")
_DAY = r"\d\d?(?:st|nd|rd|th)?(?![.,]?\d|%)"
_CURRENCY = r"[$€£¥₹]|usd|eur|gbp"
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}

# One pass from left to right: whatever an earlier branch takes can no longer be read as a figure.
_TOKEN = re.compile(
    rf"""(?<![a-z0-9_])(?=[\d.+(]|{MONTH}\.?\ \d|https?:)(?:
        https?://\S+
      | {MONTH}\.?\ (?:\d{{4}}|{_DAY}(?:\ ?(?:-|–|to|and)\ ?{_DAY})?(?:,?\ \d{{4}})?)\b
      | {_DAY}(?:\ ?(?:-|–|to|and)\ ?{_DAY})?\ (?:of\ )?{MONTH}\b(?:,?\ \d{{4}})?
      | \d{{4}}-\d\d(?:-\d\d(?:t[\d:.]+)?)?(?![\d.]\d) | \d+/\d+/\d+ | 24/7
      | \d\d?(?::\d\d)+(?:\.\d+)?(?:\+\d+)? | \d\d?\ ?[ap]\.?m\b
      | \d+(?:\.\d+){{2,}} | \+\d[\d\ ()-]{{7,18}}\d | \(\d{{3}}\)\ ?\d{{3}}-\d{{4}} | \d+(?:-\w+){{2,}}
      | 0\d\w*
      | (?P<digits>\d{{1,3}}(?:,\d\d){{0,4}}(?:,\d{{3}})+(?!\d)(?:\.\d+)? | \d+(?:\.\d+)? | (?<!\.)\.\d+)
        (?:(?P<percent>\ ?(?:%|per\ ?cent\b|percentage\ points?\b))
          | (?P<scale>(?:k|m|bn?|\ thousand|\ million|\ billion)\b)
          | (?:[kmgt]i?b|ms|s|h|d|x|kg|km|lbs?|min)\b
          | (?P<rest>[a-z_][a-z0-9_]*))?
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_LABEL_BEFORE = re.compile(
    r"""(?:\#|[a-z0-9_][-_](?<!\d-)|\*{3}|x{4}[-\ ]|
        \b(?:ids?|no\.|number|code|ref|reference|zip|ending(?:\ in|\ with)?|ends\ (?:in|with)|digits)
            (?:\ is)?[\s:*`"']*|
        \b(?:order|invoice|ticket|account|flight|card|certificate|reservation|booking|room|gate|seat|step
            |option|version|port|error|status|http|section|page|line|passenger|visa|mastercard|suite)\ [*`]*
    )$""",
    re.IGNORECASE | re.VERBOSE,
)
_CURRENCY_BEFORE = re.compile(rf"(?:{_CURRENCY}) ?$", re.IGNORECASE)
_HEDGE_BEFORE = re.compile(
    rf"""(?:\b(?:(?P<above>over|more\ than|above|at\ least)|(?P<below>under|less\ than|below|nearly|almost)
        |about|around|roughly|approximately|approx\.?|close\ to|some)|[~≈])[\ *]*(?:{_CURRENCY})?\ ?$""",
    re.IGNORECASE | re.VERBOSE,
)
_YEAR_BEFORE = re.compile(r"(?:\b(?:in|since|for|during|until|year|fy|q[1-4]|h[12])\ |\()$", re.IGNORECASE)
_LIST_MARK_BEFORE = re.compile(r"(?:^|\n)[ \t#*>-]*$")
_ANY_NUMBER = re.compile(r"(?<![\w.])(?:\d{1,3}(?:,\d\d){0,4}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")
# As in 1.204,50, 1 204,50, 1'204.50 and 40,5. In 1,204 alone, the comma is taken to mark thousands.
_OTHER_NOTATION = re.compile(
    r"""(?<![a-z0-9_.,])(?:
        (?P<grouped>[1-9]\d{0,2}(?:(?:\.\d{3})+(?!\.\d) | (?:[\ \xa0\u202f'’]\d{3})+))(?:[.,]\d+)?
      | \d+,(?:\d\d?|\d{4,}) | 0,\d{3}
    )(?![.,]?\d)""",
    re.IGNORECASE | re.VERBOSE,
)


class Figure(NamedTuple):
    """A stated quantity, without its sign. Any value from `low` to `high` could honestly be written so."""

    text: str
    value: float
    low: float
    high: float
    is_percent: bool


def with_decimal_points(text: str) -> str:
    """Rewrite 1.204,50 and the like as 1,204.50. Every character keeps its place."""

    def rewrite(number: re.Match[str]) -> str:
        grouped = number["grouped"] or ""
        return re.sub(r"\D", ",", grouped) + number[0][len(grouped) :].replace(",", ".")

    return _OTHER_NOTATION.sub(rewrite, text)


def figures_in(text: str, *, has_decimal_commas: bool = False) -> list[Figure]:
    found = []
    for token in _TOKEN.finditer(with_decimal_points(text) if has_decimal_commas else text):
        if token["digits"] and not token["rest"] and len(token["digits"]) < 30:
            before = text[max(0, token.start() - 24) : token.start()]
            if _is_quantity(token, before, text[token.end() : token.end() + 1]):
                found.append(_figure(token, before)._replace(text=text[token.start() : token.end()]))
    return found


def numbers_in(text: str) -> list[float]:
    """Give every number in a text, whatever it stands for, in each way that it can be read."""
    readings = dict.fromkeys([text, with_decimal_points(text)])
    return [float(number.replace(",", "")) for each in readings for number in _ANY_NUMBER.findall(each)]


def counts_in_words(text: str) -> list[float]:
    return [NUMBER_WORDS.index(word) + 1 for word in sorted(set(_COUNT_IN_WORDS.findall(text.lower())))]


def _is_quantity(token: re.Match[str], before: str, after: str) -> bool:
    digits = token["digits"]
    if token["percent"] or _CURRENCY_BEFORE.search(before):
        return True
    if not digits.isdigit():
        return not before.lower().endswith(("version ", "section ", "#"))
    is_list_mark = len(digits) < 3 and after in (".", ")") and _LIST_MARK_BEFORE.search(before)
    is_year = len(digits) == 4 and "1900" <= digits <= "2100" and _YEAR_BEFORE.search(before)
    return not (is_list_mark or is_year or _LABEL_BEFORE.search(before))


def _figure(token: re.Match[str], before: str) -> Figure:
    digits = token["digits"].replace(",", "")
    whole, _, decimals = digits.partition(".")
    suffix = token["scale"] or ""
    # A bare "5m" is minutes or metres; "$5m" and "5M" are millions.
    is_scaled = suffix and (suffix not in ("m", "b") or _CURRENCY_BEFORE.search(before))
    scale = _SCALES[suffix.strip().lower()] if is_scaled else 1
    value = float(digits) * scale
    last_digit = scale / 10 ** len(decimals)
    last_significant = last_digit if decimals else scale * 10 ** (len(whole) - len(whole.rstrip("0")))
    below = above = last_digit / 2
    if hedge := _HEDGE_BEFORE.search(before):
        reach = max(last_digit, min(last_significant, value / 5))
        below, above = (0, reach) if hedge["above"] else (reach, 0) if hedge["below"] else (reach / 2,) * 2
    elif value >= 1000 and last_significant >= 100 * scale:
        below = above = min(last_significant / 2, value / 200)
    slack = value * 1e-12  # Binary fractions must not decide which way a half rounds.
    return Figure(token[0], value, value - below - slack, value + above + slack, bool(token["percent"]))
