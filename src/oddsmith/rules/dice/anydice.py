"""Rewrites one line of AnyDice, with its common built-in functions, in the standard notation."""

import re
from collections.abc import Callable

from oddsmith.rules.dice.odds import MOST_SIDES
from oddsmith.rules.dice.tree import Refusal

_OUTPUT = re.compile(r'\s*output\b(?P<roll>.*?)(\bnamed\s*"[^"]*"\s*)?', re.DOTALL)
_POOL = r"(?P<count>\d*)\s*d\s*(?P<sides>\d+|\{[^{}]*\})"
_CALL = re.compile(r"(?:(?<![a-z])(?P<times>\d*)\s*d\s*)?\[\s*(?P<call>[a-z][^\[\]]*?)\s*\]")
_POSITION = re.compile(rf"(?P<rank>[1-9]\d*)\s*@\s*{_POOL}")
_EXPLODE_DEPTH = 2  # AnyDice's default.
_MOST_COPIES = 30


def from_anydice(text: str, notes: list[str]) -> str:
    """`text` is in lower case. Any other notation is given back as it is."""
    output = _OUTPUT.fullmatch(text)
    roll = written = output["roll"].strip() if output else text
    if re.search(r"\boutput\b", roll) and output:
        raise Refusal("Give one output as a roll, and each of the others as a roll of its own.")
    roll = _POSITION.sub(lambda m: _kept(m, int(m["rank"]) - 1, 1), roll)
    while (expanded := _CALL.sub(lambda call: _expanded(call, notes), roll)) != roll:
        roll = expanded
        if len(roll) > MOST_SIDES:
            raise Refusal("These functions are nested too deeply. Use fewer of them.")
    if not output and roll == written:
        return text
    # AnyDice's signs always compare totals.
    roll = re.sub(r"(?<!x2)\s*([<>!]=|[<>=])\s*", r" \1 ", roll).replace("^", "**")
    if output and "/" in roll and "floor" not in roll:
        rounded = "floor(d6/2)" if re.search(r"/.*[-+*/<>=]|-", roll) else f"floor({roll})"
        raise Refusal(f"AnyDice's / drops the fraction. Say so, as in {rounded}.", text.index("/"))
    return re.sub(r"d(666?)\b", r"d(\1)", roll)


def _expanded(found: re.Match[str], notes: list[str]) -> str:
    """A call that is not known may be a label, and is left alone."""
    for pattern, write in _FUNCTIONS.items():
        if call := re.fullmatch(pattern, found["call"]):
            times = int(found["times"] or 1)
            if not 0 < times <= _MOST_COPIES:
                raise Refusal(f"Roll a function's result from 1 to {_MOST_COPIES} times.")
            if write is _exploded:
                notes.append(
                    f"[explode] stops after {_EXPLODE_DEPTH} extra throws, as in AnyDice. "
                    f"For no limit, write d{call['sides']}!."
                )
            return f"({'+'.join([write(call)] * times)})"
    return found[0]


def _kept(pool: re.Match[str], passed_over: int, kept: int) -> str:
    return f"({pool['count']}d{pool['sides']}{f'dh{passed_over}' * (passed_over > 0)}kh{kept})"


def _middle(call: re.Match[str]) -> str:
    return _kept(call, (int(call["count"] or 1) - int(call["kept"])) // 2, int(call["kept"]))


def _exploded(call: re.Match[str]) -> str:
    return f"d{call['sides']}x{_EXPLODE_DEPTH}={call['sides']}"


def _counted(call: re.Match[str]) -> str:
    """A die whose faces say how often each is among the values."""
    runs = [
        range(int(low), int(high or low) + 1)
        for low, high in re.findall(r"(\d+)(?:\s*\.\.\s*(\d+))?", call["values"])
    ]
    faces = (sum(face in run for run in runs) for face in range(1, int(call["sides"]) + 1))
    return f"{call['count']}d{{{','.join(map(str, faces))}}}"


_FUNCTIONS: dict[str, Callable[[re.Match[str]], str]] = {
    rf"(?P<end>highest|lowest)\s+(?P<kept>\d+)\s+of\s+{_POOL}": lambda call: (
        f"{call['count']}d{call['sides']}k{call['end'][0]}{call['kept']}"
    ),
    rf"middle\s+(?P<kept>\d+)\s+of\s+{_POOL}": _middle,
    r"highest\s+of\s+(.+)\s+and\s+(.+)": lambda call: f"max({call[1]}, {call[2]})",
    r"lowest\s+of\s+(.+)\s+and\s+(.+)": lambda call: f"min({call[1]}, {call[2]})",
    r"absolute\s+(.*\d.*)": lambda call: f"abs({call[1]})",
    r"explode\s+1?d(?P<sides>\d+)": _exploded,
    r"count\s+(?P<values>\d+|\{[\d\s,.]+\})\s+in\s+(?P<count>\d*)d(?P<sides>\d{1,3})": _counted,
}
