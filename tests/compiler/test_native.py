"""Limits, garbage, the cache, and arguments that change between runs."""

import gc
import linecache
import random
import threading
from dataclasses import dataclass

import pytest
from agreement import assert_engines_agree, decoded

from oddsmith.compiler.backend import codegen, machine, tiers
from oddsmith.compiler.contract import Cause, Limits, Unsupported
from oddsmith.compiler.native import compile_sampler
from oddsmith.engines.load import load_model

HISTORY = []


@dataclass
class Link:
    roll: int
    before: "Link | None"


def run(function, arguments=None, trials=3, limits=None):
    program = compile_sampler(function, arguments or {}, {}, limits or Limits())
    return program, program.runner(arguments or {}).run(1, 0, trials)


def figures(function, arguments=None):
    return run(function, arguments)[1].figures.tolist()


def test_garbage_is_collected_and_what_is_live_survives():
    def throw(depth):
        dice = [random.randint(1, 6)] * 2000
        return dice[-1] + sum(throw(depth - 1) for _ in range(depth))

    def model():
        chain, seen, shared = None, {}, [0.5]
        both = (shared, shared)
        for turn in range(1500):
            chain = Link(throw(2), chain)
            seen[chain.roll, "rolled"] = turn
            both[0].append(-turn)
            HISTORY.append(chain)
        return {
            "third": chain.before.before.roll,
            "seen": sum(seen.values()),
            "shared": len(both[1]) + both[1][0],
            "history": len(HISTORY) * (HISTORY[-1] is chain),
        }

    assert_engines_agree(model, trials=3)
    assert run(model, limits=Limits(megabytes=2))[1].stop is None


def test_growing_without_end_stops():
    def model():
        log = []
        while True:
            log.append([random.random()])

    stop = run(model, limits=Limits(megabytes=8))[1].stop
    assert (stop.cause, stop.place.source) == (Cause.MEMORY, "log.append([random.random()])")


def test_one_huge_list_stops():
    assert run(lambda: len([0] * 10**15))[1].stop.cause is Cause.MEMORY


def test_recursion_stops_at_the_limit_and_not_before():
    def down(n):
        return 1 + down(n - 1) if n else 0

    def model(n):
        return down(n)

    assert figures(model, {"n": 990}) == [990] * 3
    assert run(model, {"n": 1001})[1].stop.cause is Cause.DEPTH


@pytest.mark.parametrize(
    "model",
    [
        lambda: max(random.random() for _ in range(10**15)),
        lambda: max(len([turn] * 100) for turn in range(10**15)),
    ],
)
def test_an_endless_trial_can_be_interrupted(model):
    runner = compile_sampler(model, {}, {}, Limits()).runner({})
    threading.Timer(0.2, runner.interrupt).start()
    assert runner.run(1, 0, 1).stop.cause is Cause.INTERRUPTED


def test_a_long_series_is_recorded_whole():
    program, records = run(lambda: list(range(10_000)))
    assert [len(trial) for trial in decoded(records, program.labels)] == [10_000] * 3
    assert records.figures[-1] == 9_999


def test_one_compilation_serves_other_arguments():
    def model(cards, bonus):
        cards.append(bonus)
        return sum(cards)

    program = compile_sampler(model, {"cards": [1], "bonus": 2}, {}, Limits())
    assert program.runner({"cards": [5, 6], "bonus": 7}).run(1, 0, 2).figures.tolist() == [18, 18]
    assert program.notes.changes_state == ["cards"]
    with pytest.raises(Unsupported, match="bonus"):
        program.runner({"cards": [1], "bonus": 0.5})


def test_cache_follows_helpers_constants_and_data(tmp_path):
    (tmp_path / "cached.py").write_text(
        "from pathlib import Path\nimport bonuses\n"
        "TABLE = [int(Path(__file__).with_name('table.txt').read_text())]\n"
        "def model():\n    return bonuses.scaled(TABLE[0])\n"
    )
    found = []
    for helper, table in [("* 2", "3"), ("* 4", "3"), ("+ 4", "3"), ("+ 4", "9")]:
        sign, size = helper.split()
        (tmp_path / "bonuses.py").write_text(f"K = {size}\ndef scaled(x):\n    return x {sign} K\n")
        (tmp_path / "table.txt").write_text(table)
        found.append(figures(load_model(f"{tmp_path}/cached.py:model").function)[0])
    assert found == [6, 12, 7, 13]


@pytest.mark.parametrize("edited", ["a - b", "b + a", "a + b + 1"])
def test_a_function_is_refused_once_its_source_has_changed(monkeypatch, edited):
    def show(expression):
        source = f"def model(a, b):\n    return {expression}\n"
        monkeypatch.setitem(linecache.cache, "<cell>", (0, None, source.splitlines(True), "<cell>"))
        return source

    exec(compile(show("a + b"), "<cell>", "exec"), cell := {})
    assert figures(cell["model"], {"a": 1, "b": 2}) == [3] * 3
    show(edited)
    with pytest.raises(Unsupported, match="has changed"):
        figures(cell["model"], {"a": 1, "b": 2})


def test_cached_code_is_reused_and_damage_is_mended(tmp_path, monkeypatch):
    def model():
        return random.randint(1, 6)

    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path))
    monkeypatch.setattr(tiers, "_recent", tiers._recent.__wrapped__)
    builds, optimised = [], codegen.optimised
    monkeypatch.setattr(codegen, "optimised", lambda *given: builds.append(1) or optimised(*given))
    first = figures(model)
    assert figures(model) == first
    assert len(builds) == 1
    [file] = (tmp_path / "code").iterdir()
    whole = file.read_bytes()
    for damaged in (b"", whole[:-9], whole[:99] + bytes([whole[99] ^ 1]) + whole[100:]):
        file.write_bytes(damaged)
        assert figures(model) == first
        assert file.read_bytes() == whole


def test_a_function_keeps_its_code_alive():
    function = machine.MachineCode("define i64 @same(i64 %x) { ret i64 %x }").function("same", 1)
    gc.collect()
    assert function(7) == 7


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path / "file"))
    assert figures(lambda: 7) == [7] * 3


def test_a_table_can_be_read_inside_the_model(tmp_path):
    (tmp_path / "cards.csv").write_text("name,damage\nStrike,6\nBash,8\n")
    (tmp_path / "dealt.py").write_text(
        "from oddsmith import table\ndef model():\n return table('cards.csv').pop().damage\n"
    )
    assert figures(load_model(f"{tmp_path}/dealt.py:model").function) == [8] * 3


def test_one_compilation_takes_the_types_of_several_arguments():
    def model(bonus):
        return len(bonus) if isinstance(bonus, str | list) else bonus

    settings = [{"bonus": each} for each in (2, 0.5, "abc", [1, 2, 3, 4])]
    runner = compile_sampler(model, settings[0], {}, Limits(), settings).runner(settings[0])
    found = [runner.use(each) or runner.run(1, 0, 1).figures[0] for each in settings]
    assert found == [2, 0.5, 3, 4]


def test_the_fingerprint_follows_all_that_matters_and_nothing_else(tmp_path):
    def fingerprint(table, method, name):
        (tmp_path / "printed.py").write_text(
            f"import random\nTABLE = {table}\n"
            f"def model(name):\n return (name + random.choice(TABLE)).{method}()\n"
        )
        model = load_model(f"{tmp_path}/printed.py:model").function
        program, _ = run(model, {"name": name})
        before = program.fingerprint({"name": name})
        program.runner({"name": "other"}).run(1, 0, 5)
        assert program.fingerprint({"name": name}) == before
        return before

    versions = [
        (["a"], "upper", "x"),
        (["b"], "upper", "x"),
        (["a"], "lower", "x"),
        (["a"], "upper", "y"),
    ]
    assert len({fingerprint(*each) for each in versions * 2}) == len(versions)
