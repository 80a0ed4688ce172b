"""Reads a die's modifiers, such as `kh3` and `!`, and notes where Roll20 and Foundry disagree."""

import re
from collections.abc import Sequence
from itertools import pairwise

from lark import Token

from oddsmith.rules.dice.tree import ComparePoint, Explosion, Keep, Modifiers, Refusal

_PARTS = re.compile(r"([a-z!]*)([<>=]*)(-?\d+)?")
_ORDER = {"REROLL": 0, "EXPLODE": 1, "CLAMP": 2, "KEEP": 3, "TARGET": 4, "COUNT": 4, "FAILURE": 5}
_EXPLOSIONS: dict[str, Explosion] = {
    "!": "extra dice",
    "x": "extra dice",
    "xo": "once",
    "!!": "compounding",
    "!p": "penetrating",
}
# Roll20's > and < include the number. Foundry's do not, and these words are read as Foundry's.
_FOUNDRYS = ("x", "xo", "rr", "cs", "cf", "df")


def read_modifiers(tokens: Sequence[Token], notes: list[str]) -> Modifiers:
    found = Modifiers()
    tokens = [token for token in tokens if token.type != "SORT"]
    for token in tokens:
        _read(token, found, notes)
    for first, second in pairwise(tokens):
        if re.fullmatch(r"(rr|xo)\d+", first) and second.type == "TARGET":
            raise Refusal(
                f"Foundry takes the number in {first} for a limit, which is not read here. For no "
                f"limit, write {first[:2]}{second}. To count dice, write {first}cs{second}.",
                first.start_pos,
            )
    if found.failure and not found.success:
        raise Refusal(
            "Failures are taken from successes, so give a target first, as in 5d10>=8f1.",
            found.failure.at,
        )
    order = [_ORDER[token.type] for token in tokens]
    if order != sorted(order):
        notes.append(
            "Dice are rerolled, exploded, raised or capped, kept and counted in that order. "
            "Foundry would follow the order in which you wrote them."
        )
    elif found.rerolls and any(token.startswith("x") for token in tokens):
        notes.append("The extra dice are rerolled too. Foundry would reroll only the first ones.")
    return found


def _read(token: Token, found: Modifiers, notes: list[str]) -> None:
    written, at = "".join(token.split()), token.start_pos or 0
    if limited := re.fullmatch(r"x(\d+)([<>=].*)", written):
        found.most_explosions = int(limited[1])
        written = "x" + limited[2]
        notes.append(f"{token} explodes at most {limited[1]} times in all, as in Foundry.")
    parts = _PARTS.fullmatch(written)
    assert parts
    word, relation, number = parts[1], parts[2], None if parts[3] is None else int(parts[3])
    if relation in ("<", ">") and word not in _FOUNDRYS:
        relation += "="
        side = "more" if relation == ">=" else "less"
        notes.append(f"{written} takes in {number} itself ({number} or {side}), as in Roll20.")
    point = ComparePoint(relation or "=", number, at)
    match token.type:
        case "REROLL":
            if found.rerolls and found.rerolls_once != (word == "ro"):
                raise Refusal("Reroll either once (ro) or repeatedly (rr), not both.", at)
            found.rerolls.append(point)
            found.rerolls_once = word == "ro"
            if word == "r":
                notes.append(
                    "r rerolls as often as it takes, as in Roll20. "
                    "For Foundry's single reroll, write ro."
                )
        case "EXPLODE":
            if found.explosion not in (None, _EXPLOSIONS[word]):
                raise Refusal("A die can explode in only one way. Remove one of them.", at)
            found.explodes.append(point)
            found.explosion = _EXPLOSIONS[word]
            if word == "x" and number is not None and not relation:
                notes.append(f"{written} explodes on {number}. To multiply, write *{number}.")
        case "CLAMP":
            found.clamps.append((max if word == "min" else min, number or 0))
        case "KEEP":
            highest = word in ("k", "kh", "dh")
            found.keeps.append(Keep(word[0] == "d", highest, 1 if number is None else number))
        case "FAILURE":
            if found.failure:
                raise Refusal("Give failures once. For several faces, write as in f<=2.", at)
            found.failure = point
        case _:
            if found.success:
                raise Refusal(
                    "These dice are already counted. To take failures away, write as in "
                    "5d10>=8f1. To compare the count, write as in (5d10>=8) >= 2.",
                    at,
                )
            found.success, found.bare_target = point, not word
            if word:
                notes.append(
                    f"{written} counts dice, as in Foundry. In Roll20 it only colours them."
                )
