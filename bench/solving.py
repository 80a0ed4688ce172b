"""`oddsmith solve` against icepool and Storm, and on its largest examples.

Each solver runs in a fresh process. Times leave out imports, and ours include compiling the model.
The engine's own loops are built once for each installation, which is timed apart. The everyday
questions compare solving times alone. Every answer is checked against a known value, or the peer's.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path

ROOT = Path(__file__).parent.parent
MODELS = ROOT / "tests" / "models"
RISK = str(MODELS / "risk_plain.py")
PIG, BLACKJACK = f"{MODELS / 'pig.py'}:duel", f"{MODELS / 'blackjack.py'}:hand"
CYCLE = f"{MODELS / 'lost_options.py'}:cycle"
# Each question's function and arguments, and its first metric's mean.
EVERYDAY = {
    "Lands in an opening hand": ("opening_lands", {}, 259 / 99),
    "A flush in five cards": ("flush", {"size": 5}, 33 / 16660),
    "A flush in seven cards": ("flush", {"size": 7}, 0.030565769323),
    "A volley of 120 shots": ("volley", {}, 80 / 3),
    "The best three of 30d10": ("best_three", {}, 29.304122406929),
}
# By copies of each kind: the mean share of lost options, with hands of 4 and of 5.
LOST = {2: (8.073, 4.6), 3: (6.555, 3.898), 4: (4.122, 3.355), 5: (4.43, 2.74)}
LOST |= {6: (3.526, 3.077), 7: (0.904, 2.714)}
BLACKJACK_GAIN = -0.04593207536671226  # By the recursion in tests/solve/test_real_decks.py.
ROUNDS = 3
MB = 2**20

Figures = dict[str, float]


def ours(model: str, options: dict) -> Callable[[], Figures]:
    import numpy.ma  # noqa: F401  (`numpy.unique` imports it on its first call.)

    from oddsmith import solve

    def work() -> Figures:
        result = solve(model, **options)
        means = {}
        for name, metric in result.metrics.items():
            parts = getattr(metric, "series", [metric])
            if parts[0].mean is not None:
                means[name] = sum(part.mean for part in parts) / len(parts)
        return means | result.seconds | {"states": result.states}

    return work


def warm_up() -> Callable[[], Figures]:
    """Leaves the engine's optimised loops in the cache, as the first large solve does."""
    from oddsmith.compiler import kernels

    kernels._MANY_ITEMS = -1
    return ours(f"{MODELS / 'pig.py'}:solitaire", {"minimize": "turns"})


def icepool_everyday(function: str, options: dict) -> Callable[[], Figures]:
    from icepool import Deck, d6, d10

    def volley() -> object:
        return 120 @ ((d6 >= 3) & (d6 >= 4) & (d6 < 5)).simplify()

    def flush(size: int) -> object:
        return Deck(dict.fromkeys("CDHS", 13)).deal(size).largest_count() >= 5

    questions = {
        "opening_lands": lambda: Deck({1: 37, 0: 62}).deal(7).sum(),
        "flush": flush,
        "volley": volley,
        "best_three": lambda: d10.highest(30, 3),
    }
    return lambda: {"value": float(questions[function](**options).mean())}


def icepool_risk(armies: int) -> Callable[[], Figures]:
    """Each kind of throw is worked out once, and the battle is stepped until it stops changing."""
    import icepool

    def losses(red: int, white: int) -> icepool.Die:
        pairs = min(red, white)
        # sort_pair is only right for pools of one size, so both are trimmed.
        attack, defence = (icepool.d6.pool(dice).highest(pairs) for dice in (red, white))
        hits = attack.sort_pair(">", defence).size()
        return hits.map(lambda killed: (pairs - killed, killed)).simplify()

    def work() -> Figures:
        throws = {(red, white): losses(red, white) for red in (1, 2, 3) for white in (1, 2)}

        def fight(attackers: int, defenders: int) -> object:
            if not attackers or not defenders:
                return attackers, defenders
            throw = throws[min(attackers, 3), min(defenders, 2)]
            left = [(attackers - lost, defenders - killed) for lost, killed in throw]
            return icepool.Die(left, times=throw.quantities())

        # Each throw costs an army. repeat="inf" solves a linear system, and is far slower.
        end = icepool.Die([(armies, armies)]).map(fight, star=True, repeat=2 * armies)
        return {"win": float(end.marginals[1].probability(0))}

    return work


def risk_in_prism(armies: int) -> str:
    """With the odds of each kind of throw worked out beforehand: one state a pair of armies."""
    commands = []
    for red, white in product((1, 2, 3), (1, 2)):
        hits = Counter(
            sum(a > d for a, d in zip(sorted(dice[:red])[::-1], sorted(dice[red:])[::-1]))
            for dice in product(range(6), repeat=red + white)
        )
        guard = f"a{'>=' if red == 3 else '='}{red} & d{'>=' if white == 2 else '='}{white}"
        moves = (
            f"{ways / 6 ** (red + white)!r}: (a'=a-{min(red, white) - killed}) & (d'=d-{killed})"
            for killed, ways in hits.items()
        )
        commands.append(f"[] {guard} -> {' + '.join(moves)};")
    variables = [f"{name}: [0..{armies}] init {armies};" for name in "ad"]
    lines = ["dtmc", "module battle", *variables, *commands, "[] a=0 | d=0 -> true;", "endmodule"]
    return "\n".join(lines)


def storm_risk(armies: int) -> Callable[[], Figures]:
    import stormpy

    file = Path(os.environ["ODDSMITH_CACHE"], "risk.prism")
    file.write_text(risk_in_prism(armies))
    environment = stormpy.Environment()
    # The chain has no cycles, so this solver needs one sweep and is exact.
    topological = stormpy.environments.EquationSolverType.TOPOLOGICAL
    environment.solver().set_linear_equation_solver_type(topological)

    def work() -> Figures:
        program = stormpy.parse_prism_program(str(file))
        goals = stormpy.parse_properties("P=? [F d=0]", program)
        chain = stormpy.build_model(program, goals)
        found = stormpy.model_checking(
            chain, goals[0], only_initial_states=True, environment=environment
        )
        return {"win": found.get_value(chain.initial_states[0]), "states": chain.nr_states}

    return work


def peak_bytes() -> int:
    # Linux counts the parent's memory in a child's ru_maxrss, but not in VmHWM.
    if (status := Path("/proc/self/status")).exists():
        return 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


@cache
def warm_cache() -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory()
    in_process(folder.name, warm_up)
    return folder


def in_process(cache_folder: str, solver: Callable[..., object], *arguments: object) -> Figures:
    command = [sys.executable, __file__, solver.__name__, json.dumps(arguments)]
    output = subprocess.check_output(command, env=os.environ | {"ODDSMITH_CACHE": cache_folder})
    return json.loads(output.splitlines()[-1])


def measured(solver: Callable[..., object], *arguments: object, first_use: bool = False) -> Figures:
    """The model itself is never in the cache."""
    with tempfile.TemporaryDirectory() as folder:
        if solver is ours and not first_use:
            shutil.copytree(warm_cache().name, folder, dirs_exist_ok=True)
        return in_process(folder, solver, *arguments)


def fastest(*entries: tuple, rounds: int = ROUNDS) -> list[Figures]:
    """The solvers take turns, so that a busy moment does not fall on only one of them."""
    runs = [[measured(*entry) for entry in entries] for _ in range(rounds)]
    return [min(each, key=lambda figures: figures["seconds"]) for each in zip(*runs)]


def check(what: str, found: float, expected: float, within: float = 1e-9) -> None:
    if not abs(found - expected) <= within:
        sys.exit(f"{what} is {found!r}, but should be {expected!r}.")


def run() -> None:
    from bench.sampling import show

    def risk(armies: int) -> tuple:
        return ours, RISK, {"attackers": armies, "defenders": armies}

    def times(we: Figures, they: Figures) -> str:
        compiling = f"{we['compile']:.2f} s of it compiling"
        return f"{we['seconds']:.2f} s ({compiling}) against {they['seconds']:.2f} s"

    def show_first_use(armies: int, they: Figures) -> None:
        we = measured(*risk(armies), first_use=True)
        ratio = they["seconds"] / we["seconds"]
        show("  the first solve after installing", ratio, times(we, they), least=1)

    for question, (function, options, expected) in EVERYDAY.items():
        model = f"{MODELS / 'real_decks.py'}:{function}"
        we, they = fastest((ours, model, options), (icepool_everyday, function, options))
        check(question, next(iter(we.values())), expected)
        check(f"{question}, by icepool", they["value"], expected)
        detail = f"{we['run'] * 1e3:.1f} ms, and {we['compile']:.2f} s compiling, against "
        detail += f"{they['seconds'] * 1e3:.1f} ms"
        show(f"{question}, over icepool", we["run"] / they["seconds"], detail, most=10)

    we, they = fastest(risk(300), (icepool_risk, 300))
    check("icepool's chance of a win", they["win"], 0.951756708284)
    check("Our chance of a win", we["win"], 0.951756708284)
    check("Attackers left", we["attackers"], 44.673196616486)
    check("Defenders left", we["defenders"], 0.622706775627)
    ratio = they["seconds"] / we["seconds"]
    show("Risk, 300 v 300, against icepool", ratio, times(we, they), least=50)
    show("  in solving time alone", they["seconds"] / we["run"], least=50)
    show_first_use(300, they)

    we, they = fastest(risk(1000), (storm_risk, 1000))
    check("Our chance of a win, by Storm's", we["win"], they["win"])
    ratio = they["seconds"] / we["seconds"]
    show("Risk, 1000 v 1000, against Storm", ratio, times(we, they), least=3)
    show("  in solving time alone", they["seconds"] / we["run"], least=3)
    show_first_use(1000, they)
    memory = f"{we['peak'] / MB:,.0f} MB against Storm's {they['peak'] / MB:,.0f} MB"
    show("  our peak memory over 1 GB", we["peak"] / 1e9, memory, most=1)

    (pig,) = fastest((ours, PIG, {"maximize": "first_wins"}), rounds=1)
    check("The first player's chance in Pig", pig["first_wins"], 0.530592725)
    show_size("Two-player Pig to 100", pig)

    (blackjack,) = fastest((ours, BLACKJACK, {"maximize": "gain"}), rounds=1)
    check("The gain at blackjack", blackjack["gain"], BLACKJACK_GAIN)
    show_size("Blackjack from six decks", blackjack)
    show("  its time over 10 s", blackjack["seconds"] / 10, most=1)

    for copies, shares in LOST.items():
        for hand_size, share in zip((4, 5), shares):
            deck = measured(ours, CYCLE, {"copies": copies, "hand_size": hand_size})
            check("The share of lost options", deck["lost_mean"], share, within=5e-4)
            show_size(f"Lost options, {copies} copies, hands of {hand_size}", deck)


def show_size(what: str, found: Figures) -> None:
    states, growth = found["states"], found["peak"] - found["idle"]
    print(
        f"{what}: {states:,} states in {found['seconds']:.2f} s, {states / found['run']:,.0f} "
        f"states a second once compiled, {growth / states:,.0f} bytes a state at the peak",
        flush=True,
    )


if __name__ == "__main__":
    work = globals()[sys.argv[1]](*json.loads(sys.argv[2]))
    idle, started = peak_bytes(), time.perf_counter()
    figures = work()
    costs = {"seconds": time.perf_counter() - started, "peak": peak_bytes(), "idle": idle}
    print(json.dumps(figures | costs))
