"""Whatever is left to CPython is named in the designer's words, at its line."""

import pytest
from pacing import slow_after

from oddsmith.compiler.contract import Cause, Limits, Unsupported
from oddsmith.compiler.native import compile_sampler
from oddsmith.engines.load import load_model

PRELUDE = """\
import collections, copy, enum, types
import attrs, oddsmith
class Unit: pass
class Walk(dict):
    def __iter__(self): return iter([])
class Bag(collections.Counter):
    def __init__(self): self.owner = 1
class Pile(list):
    def append(self, card): pass
class Suit(enum.Enum):
    CUPS = 1
    _missing_ = classmethod(lambda cls, value: cls.CUPS)
@attrs.define
class Card:
    name: str = attrs.field(default="A", eq=str.lower)
def counting():
    try: yield 1
    except GeneratorExit: pass
def model(size=3, shown=True):
    steps = counting()
    next(steps)
"""
LINES = [
    ("steps.throw(ValueError)", "generator.throw"),
    ("steps.gi_frame", "generator.gi_frame"),
    ("steps.close()", "closing a generator"),
    ("getattr(oddsmith.Deck([1]), 'owner', 0)", "the attribute owner"),
    ("{1: 2}.keys().mapping", "dict_keys.mapping"),
    ("Unit.__subclasses__()", "type.__subclasses__"),
    ("Unit().__dict__.items()", "__dict__.items"),
    ("Unit().__class__ = Walk", "__class__"),
    ("(lambda: 1).calls = 0", "attribute of a function"),
    ("types.SimpleNamespace() == types.SimpleNamespace()", "comparing SimpleNamespace"),
    ("size * 100 is size * 100", "`is` on equal integers"),
    ("sum([1], 2, 3)", "sum() with these arguments"),
    ("input()", "input()"),
    ("if shown: eval('1')", "eval()"),
    ("Walk()", "Walk.__iter__"),
    ("copy.deepcopy(Bag())", "copying a dict"),
    ("copy.copy(Pile())", "copying a list"),
    ("Card()", "Card.name"),
    ("Suit(size)", "Suit._missing_"),
    ("class Size(enum.Enum): LARGE = size", "Size, an enum whose values vary"),
    ("class Sizes: del size", "this statement in a class"),
    ("enum.Enum('Suit', 'A' * size)", "names that are not written out"),
    ("for _ in range(size): collections.namedtuple('P', 'x')", "a class that is defined again"),
]


@pytest.mark.usefixtures("quick_builds")
@pytest.mark.parametrize(("line", "words"), slow_after(8, LINES))
def test_the_construct_is_named(tmp_path, line, words):
    (tmp_path / "odd.py").write_text(f"{PRELUDE}    {line}\n    return 1\n")
    model, arguments = load_model(f"{tmp_path}/odd.py:model").function, {"size": 3, "shown": True}
    try:
        stop = compile_sampler(model, arguments, {}, Limits()).runner(arguments).run(1, 0, 1).stop
        assert stop.cause is Cause.BEYOND
        what, place = stop.what, stop.place
    except Unsupported as refusal:
        what, place = refusal.construct, refusal.place
    assert words in what
    assert place.source == line
