"""Every trial starts from the state as loaded."""

import pytest
from scripts import write_model

from oddsmith import simulate

# What the file sets up, and a body that returns 1 only if no earlier trial left a mark.
STATES = {
    "global": ("n = 0", "global n; n += 1; return n"),
    "new global": ("", "globals()['n'] = globals().get('n', 0) + 1; return n"),
    "nested": ("D = {'a': ([],)}", "D['a'][0].append(1); return len(D['a'][0])"),
    "type only": ("L = [1]", "was = type(L[0]) is int; L[0] = 1.0; return was"),
    "order only": ("D = {1: 0, 2: 0}", "k = next(iter(D)); D[k] = D.pop(k); return k"),
    "set": ("S = {1, 2}", "return S.pop()"),
    "long list": ("W = ['a'] * 999", "W.pop(); return 999 - len(W)"),
    "counter": ("import collections as c\nC = c.Counter(a=0)", "C['a'] += 1; return C['a']"),
    "deque": ("import collections as c\nQ = c.deque([2, 1])", "Q.rotate(); return Q[0]"),
    "object": ("class P: hp = 0\np = P()", "p.hp += 1; return p.hp"),
    "class": ("class P: made = 0", "P.made += 1; return P.made"),
    "slots": ("class P: __slots__ = ('n',)\np = P(); p.n = 0", "p.n += 1; return p.n"),
    "default": ("def f(seen=[]): seen.append(1); return seen", "return len(f())"),
    "attribute": ("def f(): pass\nf.calls = 0", "f.calls += 1; return f.calls"),
    "method": ("take = [3, 2, 1].pop", "return take()"),
    "closure": (
        "def make(n=0):\n def f():\n  nonlocal n\n  n += 1\n  return n\n return f\nf = make()",
        "return f()",
    ),
    "iterator": ("import itertools\nids = itertools.count(1)", "return next(ids)"),
    "numpy": ("import numpy\nA = numpy.zeros((2, 2))", "A[1, 1] += 1; return A.sum()"),
    "bytearray": ("B = bytearray(2)", "B[0] += 1; return B[0]"),
    "deck": ("from oddsmith import Deck\nD = Deck('aa')", "D.draw(); return len(D)"),
    "helper": ("import ledger", "ledger.total += 1; return ledger.total"),
    "late helper": ("", "import ledger; ledger.total += 1; return ledger.total"),
}


@pytest.mark.parametrize(("setup", "body"), STATES.values(), ids=STATES)
def test_no_trial_sees_the_last(tmp_path, setup, body):
    write_model(tmp_path, "total = 0", "ledger.py")
    path = write_model(tmp_path, f"{setup}\ndef model():\n {body}")
    result = simulate(path, trials=20, engine="python", threads=1)
    assert result["value"].distribution == [(1, 1.0)]


def test_a_rare_change_to_a_large_table_reaches_no_other_trial(tmp_path):
    source = """
        import random
        TABLE = dict.fromkeys(range(20_000), 0)
        def model():
            seen = TABLE[7]
            TABLE[7] += random.random() < 0.002
            return seen
    """
    result = simulate(write_model(tmp_path, source), trials=1500, engine="python", threads=1)
    assert result["value"].distribution == [(0, 1.0)]
    assert "TABLE" in result.notes[0]


@pytest.mark.parametrize("engine", ["python", "native"])
def test_the_note_names_what_changed_and_arguments_count_too(tmp_path, engine):
    source = """
        wins, PRICES = 0, [1, 2]
        def model(bag):
            global wins
            wins += PRICES[0]
            return bag.pop() + wins
    """
    bag = [5, 7]
    result = simulate(write_model(tmp_path, source), bag=bag, trials=50, engine=engine)
    assert result["value"].distribution == [(8, 1.0)]
    assert bag == [5, 7]
    assert "a trial: bag, wins." in result.notes[0]


def test_a_model_that_changes_nothing_gets_no_note(tmp_path):
    source = """
        import copy, enum, functools, random
        class Suit(enum.Flag):
            A, B = 1, 2
        class Hero:
            kit = {"rope"}
        hero = Hero()
        @functools.cache
        def value(n): return n * n
        def model():
            return value(random.randint(1, 6)) + len(copy.deepcopy(hero).kit) + len(Suit.A | Suit.B)
    """
    assert (
        simulate(write_model(tmp_path, source), trials=50, engine="python", threads=1).notes == []
    )


def test_a_generator_that_cannot_restart_is_warned_of(tmp_path):
    source = "ids = (n for n in range(999))\ndef model(): return next(ids)"
    result = simulate(write_model(tmp_path, source), trials=5, engine="python", threads=1)
    assert "Warning: game.py:2: this generator" in result.notes[0]
