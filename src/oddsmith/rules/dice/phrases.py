"""Rewrites a roll as people type it, such as `4d6 drop lowest`, in the standard notation.

Words are dropped only where they cannot change the odds. Any other doubt is refused, with the text
to type.
"""

import re

from oddsmith.rules.dice.anydice import from_anydice
from oddsmith.rules.dice.parser import in_plain_letters
from oddsmith.rules.dice.tree import Ambiguity, Refusal

_COMMAND = re.compile(r"^\s*([/!.](gm?|b|blind|s|self|p|public)?r(oll)?|roll)\s")
_LABEL = re.compile(r"\[\s*[^\W\d][^\[\]]*\]")
_LABEL_AS_OPERAND = re.compile(
    rf"(?:^|[-+*/(,<>=]|(?<![a-z])d)\s*({_LABEL.pattern})\s*(?=$|[-+*/),<>=])"
)
_NUMBERS = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}
_COUNT = rf"(?:\d+|{'|'.join(_NUMBERS)})"
_KEEP = re.compile(
    rf"""(?<=[\w%!}}])[\s,]*(?P<open>\()?(?:and\ )?(?P<verb>drop|keep|take)(?:p?ing)?(?:\s+the)?
    (?:\s+(?P<before>{_COUNT}))?(?:\s+(?P<end>high(?:est)?|best|top|low(?:est)?|worst))?
    (?:\s+(?P<after>{_COUNT}))?(?:\s+(?:die|dice|rolls?))?\b(?(open)\))""",
    re.VERBOSE,
)
_REROLL = re.compile(
    r"[\s,]+re-?roll(?:ing)?\s+(\d+'?s?(?:(?:,\s*|\s+and\s+|\s+or\s+)\d+'?s?)*)(\s+once)?\b"
)
_ADVANTAGE = re.compile(
    r"[\s,]*(\()?(?:with |at )?(?<![a-z])(dis(?:adv)?|adv)(?:antage)?\b(?(1)\))"
)
_ONE_DIE = re.compile(r"(?<![\w)])1?d(\d+)(?![\w!])")
_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]{2,})*"
_WORDS = re.compile(
    rf"(?<=[\d)\]}}!%fhl])\s+(\()?(?P<words>{_WORD}(?:,? +{_WORD})*)(?(1)\))[.!]?"
    r"(?=\s*([-+*/,)<>=]|$))"
)
_MODIFIERS = re.compile(r"(k[hl]?|d[hlf]?|r[ro]?|xo?|s[ad]?|c[sf]|f|\s)+")
_CHANGES_THE_ODDS = re.compile(
    r"\b(re-?roll\w*|drop\w*|keep\w*|high(est|er)?|low(est|er)?|best|worst|twice|thrice|times|each"
    r"|per|doubled?|tripled?|half|halved?|crit(ical)?s?|explod\w+|max(imum|imi[sz]ed)?|min(imum)?"
    r"|plus|minus|or|round(ed)?(?= up| down)|success(es)?|squared|dozen|hundred|thousand|million"
    r"|middle|median|average|(dis)?adv(antage)?)\b"
)
_CRITICAL = r"c[sf]\s*[<>]?=?\s*\d+"
_COLOURED = re.compile(
    rf"(?<![\w)])(?P<die>1?d(?:20|100)|\d+d20k[hl]?1?)(?P<marks>(?:{_CRITICAL})+)"
)
_DIGIT_DICE = re.compile(r"(?<![\w)])1?d(666?)(?![\w!])")


def in_standard_notation(text: str, notes: list[str]) -> str:
    """Text that is standard already comes back untouched, so that an error can point into it."""
    typed = in_plain_letters(text).partition("#")[0]
    roll = from_anydice(_COMMAND.sub(lambda command: " " * len(command[0]), typed), notes)
    if label := _LABEL_AS_OPERAND.search(roll):
        raise Refusal(
            f"{label[1]} stands where a number or dice should. Put one in its place, as in 3, "
            "4d6kh3 or [highest 3 of 4d6].",
            max(typed.find(label[1]), 0),
        )
    roll = _without_words(_with_modifiers(_LABEL.sub("", roll)), notes)
    return text if roll == _LABEL.sub("", typed) else roll.strip()


def check_one_meaning(text: str) -> None:
    """Raises for standard notation that players at another table would read otherwise."""
    roll = _LABEL.sub(lambda label: " " * len(label[0]), in_plain_letters(text).partition("#")[0])
    if found := _DIGIT_DICE.search(roll):
        digits = "(d6*10+d6)" if found[1] == "66" else "(d6*100+d6*10+d6)"
        likely, other = (_put(text, found, each) for each in (digits, f"d({found[1]})"))
        raise Ambiguity(
            f"d{found[1]} usually means a d6 for each digit. For that, write {likely}. For one die "
            f"of {found[1]} sides, write {other}.",
            found.start(),
            likely,
            f"d{found[1]} was read as a d6 for each digit. For one die, write {other}.",
        )
    for found in _COLOURED.finditer(roll):
        has_bonus = re.match(r"\s*[-+]\s*[\d(d]", roll[found.end() :])
        if has_bonus and len(_COLOURED.findall(roll)) == 1:
            likely, other = _put(text, found, found["die"]), _put(text, found, f"({found[0]})")
            raise Ambiguity(
                f"In Roll20 {found['marks']} only colours the die. For that, write {likely}. "
                f"To count it, as in Foundry, write {other}.",
                found.start("marks"),
                likely,
                f"{found['marks']} only colours the die, as in Roll20. To count, write {other}.",
            )


def _put(text: str, found: re.Match[str], new: str) -> str:
    return text[: found.start()] + new + text[found.end() :]


def _with_modifiers(roll: str) -> str:
    roll = re.sub(r"(?<![a-z])w(?=[\d%])", "d", roll)  # Würfel.
    roll = re.sub(r"\s(plus|minus)\s(?=[\dd])", lambda m: "+" if m[1] == "plus" else "-", roll)
    roll = re.sub(r"(d\d+)\s*-\s*(\d*)([lh])\b", lambda m: f"{m[1]}d{m[3]}{m[2] or 1}", roll)
    roll = re.sub(r"(d\d+),?\s+explod(e|es|ing)\b(?!\s+on)", r"\1!", roll)
    roll = _KEEP.sub(_keep, roll)
    if found := _REROLL.search(roll):
        once, always = (
            _put(roll, found, "".join(word + face for face in re.findall(r"\d+", found[1])))
            for word in ("ro", "rr")
        )
        if not found[2]:
            raise Refusal(f"To reroll once, write {once}. To keep rerolling, write {always}.")
        roll = once
    if found := re.search(r"\s*\b(vs\.?|versus|against)\s*(ac|dc|tn)?\s*(?=\d)", roll):
        over, under = _put(roll, found, " >= "), _put(roll, found, " <= ")
        raise Refusal(f"To meet or beat it, write {over}. To roll under, write {under}.")
    return _with_advantage(roll)


def _keep(found: re.Match[str]) -> str:
    count, drops = found["before"] or found["after"], found["verb"] == "drop"
    if not (count or found["end"]) or (found["before"] and found["after"]):
        return found[0]
    is_low = found["end"].startswith(("low", "worst")) if found["end"] else drops
    return f"{'d' if drops else 'k'}{'l' if is_low else 'h'}{_NUMBERS.get(count, count or 1)}"


def _with_advantage(roll: str) -> str:
    if not (found := _ADVANTAGE.search(roll)):
        return roll
    keep, roll = "kh1" if found[2] == "adv" else "kl1", _put(roll, found, "")
    dice = list(_ONE_DIE.finditer(roll, 0, found.start()))
    dice = [die for die in dice if die[1] == "20"] or dice
    if len(dice) != 1:
        raise Refusal(f"Say what is rolled twice, as in 2d20{keep}+5 or {{2d6,2d6}}{keep}.")
    return _put(roll, dice[0], f"2d{dice[0][1]}{keep}")


def _without_words(roll: str, notes: list[str]) -> str:
    dropped = []

    def drop(found: re.Match[str]) -> str:
        if _MODIFIERS.fullmatch(found["words"]):
            return found[0]
        if word := _CHANGES_THE_ODDS.search(found["words"]):
            raise Refusal(
                f"{word[0]!r} may change the odds. Write it as notation, as in 4d6kh3, 2d6ro1, d6! "
                f"or floor(2d6/2). If it is only a label, write "
                f"{_put(roll, found, ' [' + found['words'] + ']').strip()}.",
                found.start("words"),
            )
        dropped.append(found["words"])
        return ""

    plain = _WORDS.sub(drop, roll)
    if dropped:
        notes.append(f"Taken as labels, which change nothing: {', '.join(dropped)}.")
    return plain
