"""Lists what a program can depend on, as one line for each thing.

At a release, record it by running this file in the folder that is named for the commit.
"""

import inspect
import json
import shutil
import tempfile
from pathlib import Path

from typer.main import get_command

import oddsmith
from oddsmith.cli import main

GAME = """
import random
from oddsmith import choose, standings

def attack(bonus=2, n=4):
    rolls = [random.randint(1, 6) for _ in range(2)]
    return {"hit": sum(rolls) + bonus > 9, "rolls": rolls, "kind": "ab"[rolls[0] % 2]}

def race():
    scores = [0, 0]
    for _ in range(2):
        for seat in range(2):
            scores[seat] += choose([random.randint(1, 3), 2.5], player=seat)
        standings(scores)
    return {"winner": int(scores[1] > scores[0])}

def bluff():
    card = random.randint(0, 1)
    if choose(["bet", "fold"], player=0, sees=card) == "fold":
        return {"winner": 1}
    calls = choose(["call", "fold"], player=1, sees=None) == "call"
    return {"winner": int(calls and not card)}

def walk(up=0.5, n=10):
    place = 1
    while 0 < place < n:
        place += 1 if random.random() < up else -1
    return {"escapes": place > 0}
"""


def surface(folder):
    lines = {*_flags("oddsmith", get_command(_command_line()))}
    for module in (oddsmith, oddsmith.endings):
        for name in module.__all__:
            lines.update(_signature(f"{module.__name__}.{name}", getattr(module, name)))
    for name, result in _results(folder).items():
        for member in (each for each in dir(result) if not each.startswith("_")):
            lines.update(_signature(f"{name}.{member}", getattr(type(result), member, None)))
        if hasattr(result, "to_json"):
            lines.update(_keys(f"JSON of {name}: ", json.loads(json.dumps(result.to_json()))))
    return lines


def _command_line():
    return getattr(main, "app", None) or main.command_line()


def _results(folder):
    (game := folder / "game.py").write_text(GAME)
    shop = shutil.copytree(Path(oddsmith.__file__).parent / "examples" / "economy", folder / "shop")
    attack, prices = f"{game}:attack", oddsmith.price(shop / "shop.toml")
    prices.save_workbook(book := folder / "shop.xlsx")
    simulation = oddsmith.simulate(attack, trials=100)
    playtest = oddsmith.playtest(f"{game}:race", bots="random", games=300)
    return {
        "simulate": simulation,
        "metric": simulation["hit"],
        "series": simulation["rolls"],
        "replay": oddsmith.replay(attack, 0),
        "solve": oddsmith.solve(attack, fractions=True),
        "solve with choices": oddsmith.solve(f"{game}:race"),
        "solve with sees": oddsmith.solve(f"{game}:bluff"),
        "sweep": (sweep := oddsmith.sweep(attack, bonus=[1, 2], higher="hit", trials=100)),
        "sweep's row": sweep.rows[0],
        "tune": oddsmith.tune(attack, bonus=range(6), target={"hit": 0.4}, exact=True),
        "phase": oddsmith.phase(f"{game}:walk", up=(0.2, 0.8), size={"n": [8, 16, 32]}),
        "playtest": playtest,
        "playtest's game": playtest.replay(0),
        "dice": oddsmith.dice("2d6", fractions=True),
        "price": prices,
        "pull_economy": oddsmith.pull_economy(shop / "shop.toml", book),
    }


def _signature(name, thing):
    yield name
    if inspect.isclass(thing) and issubclass(thing, Exception):
        yield from (f"{name} is a {base.__name__}" for base in thing.__mro__)
    elif inspect.isclass(thing):
        for member in (each for each in dir(thing) if not each.startswith("_")):
            yield from _signature(f"{name}.{member}", getattr(thing, member))
    elif inspect.isfunction(thing):
        parameters = inspect.signature(thing).parameters.values()
        for at, each in enumerate(parameters):
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                yield f"{name} takes {each.name}="
            if each.kind is not each.KEYWORD_ONLY:
                place = "further keywords" if each.kind is each.VAR_KEYWORD else f"argument {at}"
                yield f"{name} takes {place}"
            if isinstance(each.default, int | float | str | None):
                yield f"{name}: {each.name} defaults to {each.default!r}"


def _flags(name, command):
    yield name
    yield from (f"{name} {flag}" for each in command.params for flag in each.opts if "-" in flag)
    for word, part in getattr(command, "commands", {}).items():
        yield from _flags(f"{name} {word}", part)


def _keys(path, value):
    if isinstance(value, dict):
        for key, part in value.items():
            yield path + key
            yield from _keys(f"{path}{key}.", part)
    elif isinstance(value, list):
        for part in value:
            yield from _keys(path, part)
    elif value is not None:
        yield f"{path} is {'a number' if type(value) in (int, float) else type(value).__name__}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path("surface.txt").write_text("".join(f"{e}\n" for e in sorted(surface(Path(scratch)))))
