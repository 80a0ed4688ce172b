"""Parses one cell into amounts and units: `1,500 GP`, `58½`, `15%`, `2 GP 5 SP` or `1d8 Slashing`.

A cell alone may not show its decimal mark, so each amount is kept under both readings for
`columns.py` to choose from.
"""

import math
import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

RawCell = str | float  # Only a workbook stores numbers as numbers.
Entry = str | int | float | None  # A cell as it is given out.

TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_MISSING = {"", "-", "--", "–", "—", "?", "n/a", "na", "nan", "null", "none"}
COMMON_UNIT = re.compile(
    r"[%$€£]|[pgesc]p|gold|coins|ms|s|sec(ond)?s?|m|min(ute)?s?|h|hrs?|hours|d|days|w|turns|k?g|t"
    r"|lbs?|oz|k|b|[mck]m|ft|in|yd|tiles|m/s|km/h|[hmxa]p|pts|points|dmg",
    re.IGNORECASE,
)
UNCALCULATED = "#UNCALCULATED!"  # In place of the 0 that some programs store with a formula.
_LONGEST_NUMBER = 120
# The true minus sign, and the full-width forms that East Asian keyboards type.
_AS_ASCII = {ord("−"): ord("-")} | {code + 0xFEE0: code for code in range(ord("!"), ord("~"))}

_WORD = r"[^\W\d_¼-¾⅐-⅞]+"
_MONEY = "[$£€¥₩₹₽¢]"
# One amount: dice, a fraction, a fraction character or digits, with an optional sign and unit.
_TERM = re.compile(
    rf"""\s*(?P<sign>[-+])?\s*(?P<money>{_MONEY})?\s*(?P<late_sign>-)?
    (?: (?P<count>\d{{0,6}})[dD](?P<sides>[1-9]\d{{0,5}})(?![\w.%])
      | (?:(?P<whole>\d+)\ )?(?P<top>\d+)[/⁄](?P<bottom>\d+)
      | (?P<before>\d+)?\ ?(?P<vulgar>[¼-¾⅐-⅞])
      | (?P<digits>\d{{1,3}}(?:[ '’]\d{{3}})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*|[.,]\d+)
        (?:\.(?!\S))?(?:[eE](?P<exponent>[-+]?\d{{1,3}}))?
    )\s*(?P<unit>%|{_MONEY}|{_WORD}(?:[ /]{_WORD})*\.?)?""",
    re.VERBOSE,
)
# By thousands separator. Inner groups may have two digits, as in the Indian 1,00,000.
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{2,3}})*\{mark}\d{{3}}") for mark in ".,"}
_OTHER_MARK = {".": ",", ",": "."}
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:\d+|#{3,}")
_DATE = re.compile(r"\d{1,4}([-./])\d{1,2}\1\d{2,4}\b.*|\d{1,2}-[A-Z][a-z]{2}|\d+:\d\d.*")


class Unreadable(Exception):
    """Why a cell is no number, as the end of a sentence that starts with the cell."""


@dataclass(frozen=True)
class Term:
    """An amount and its unit. `1,500` is one amount with a decimal point, another with a comma."""

    by_mark: dict[str, Fraction]
    unit: str
    is_dice: bool = False

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.by_mark.values())) > 1


def fold(text: str) -> str:
    """A name without the differences that people overlook: case, spaces and underscores."""
    return re.sub(r"[\s_\u200b\ufeff]+", " ", unicodedata.normalize("NFKC", text)).strip().lower()


def printable(text: str) -> str:
    """On one line, without codes that a terminal would obey or a picture cannot hold."""
    return text if text.isprintable() else re.sub(r"[\0-\x1f\x7f-\x9f\ufffe\uffff]", " ", text)


def as_text(cell: RawCell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def is_missing(cell: RawCell) -> bool:
    return isinstance(cell, str) and cell.lower() in _MISSING


def is_spreadsheet_error(cell: RawCell) -> bool:
    return isinstance(cell, str) and _SPREADSHEET_ERROR.fullmatch(cell) is not None


def guarded(text: str) -> str:
    """Escapes text that a spreadsheet program would run as a formula (CSV injection)."""
    harmless = re.fullmatch(r"[-+]?[\d.,]*%?|-+", text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) and not harmless else text


def unguarded(text: str) -> str:
    """The inverse of `guarded`."""
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def terms_of(cell: str) -> list[Term]:
    """The amounts that add up to the cell."""
    if cell == UNCALCULATED:
        raise Unreadable(
            "is a formula that was never calculated (recalculate the file in a spreadsheet "
            "program, and save it)"
        )
    if is_spreadsheet_error(cell):
        raise Unreadable("is a spreadsheet error")
    if _DATE.fullmatch(cell):
        raise Unreadable("is a date or a time (a spreadsheet turns a typed 1/4 into a date)")
    if cell.startswith("="):
        raise Unreadable("is a formula, not its result")
    if len(cell) > _LONGEST_NUMBER:
        raise Unreadable("is not a number")
    if cell.lower() in TRUTHS:
        return [_either_way(Fraction(TRUTHS[cell.lower()]), "")]
    text = re.sub(r"\s+", " ", cell).translate(_AS_ASCII)
    matches, position = [], 0
    while position < len(text) and (match := _TERM.match(text, position)):
        matches.append(match)
        position = match.end()
    if position < len(text) or not matches:
        raise Unreadable("is not a number")
    terms = [_term(match) for match in matches]
    if len(terms) > 1 and not _add_up(terms, [match["sign"] for match in matches]):
        raise Unreadable("holds more than one number")
    return terms


def first_amount(cell: str) -> str:
    """`1 GP` of `1 GP 8 SP`."""
    return found[0].strip() if (found := _TERM.match(cell)) else cell


def _add_up(terms: list[Term], signs: list[str | None]) -> bool:
    """True for `2d6 + 3` and `1h 30m`, but not for `10-20` or `2 x 3`."""
    if any(term.is_dice for term in terms):
        return terms[0].is_dice and all(signs[1:])
    units = {term.unit for term in terms}
    return "" not in units and len(units) == len(terms) and not any(signs)


def _either_way(amount: Fraction, unit: str, *, is_dice: bool = False) -> Term:
    """A term that is the same under both decimal marks."""
    return Term({".": amount, ",": amount}, unit, is_dice)


def _term(match: re.Match[str]) -> Term:
    sign = -1 if "-" in (match["sign"], match["late_sign"]) else 1
    unit = ((match["money"] or "") + (match["unit"] or "")).rstrip(".")
    if match["sides"]:
        mean = Fraction(int(match["count"] or 1) * (int(match["sides"]) + 1), 2)
        return _either_way(sign * mean, unit, is_dice=True)
    if match["bottom"]:
        top, bottom = int(match["top"]), int(match["bottom"])
        # A range of 20/60 and a 3/3 creature are not fractions.
        if not 0 < top < bottom or math.gcd(top, bottom) > 1:
            raise Unreadable("could be a fraction or a pair of numbers")
        return _either_way(sign * (int(match["whole"] or 0) + Fraction(top, bottom)), unit)
    if match["vulgar"]:
        part = Fraction(unicodedata.numeric(match["vulgar"])).limit_denominator(10)
        return _either_way(sign * (int(match["before"] or 0) + part), unit)
    scale = sign * Fraction(10) ** int(match["exponent"] or 0)
    digits = re.sub(r"[ '’]", "", match["digits"])
    spaced = digits != match["digits"]
    # Try each decimal mark, with the other as the thousands separator.
    by_mark = {}
    for mark, grouping in _OTHER_MARK.items():
        whole, _, decimals = digits.partition(mark)
        if not spaced and not match["exponent"] and _GROUPED[grouping].fullmatch(whole):
            whole = whole.replace(grouping, "")
        if (whole + decimals).isdecimal():
            by_mark[mark] = scale * Fraction(int(whole + decimals), 10 ** len(decimals))
    if not by_mark:
        raise Unreadable("is not a number")
    if any(abs(amount) > 10**300 for amount in by_mark.values()):
        raise Unreadable("is too large")
    return Term(by_mark, unit)
