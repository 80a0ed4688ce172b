"""The shapes that scripts come in. Each is sampled, and held to a closed form."""

import math

import pytest
from scripts import write_model

from oddsmith import InputError, simulate
from oddsmith.engines.load import load_model
from oddsmith.engines.models.parameters import Typed

D6 = "def d6():\n    return random.randint(1, 6)\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, target="", trials=1500, **params):
        path = write_model(tmp_path, "import random\n" + source)
        given = {name: Typed(value) for name, value in params.items()}
        return simulate(f"{path}{target}", given, trials=trials, engine="python", threads=1)

    return run


def assert_means(result, means):
    assert list(result) == list(means)
    for name, mean in means.items():
        metric = result[name]
        assert metric.mean == pytest.approx(
            mean, abs=4.5 * metric.sd / math.sqrt(metric.count) + 1e-9
        )


def warnings_of(result):
    return [each for each in result.notes if each.startswith("Warning")]


FINDING_THE_LOOP = {
    "a helper is not the model": (
        D6 + "sevens = 0\nfor _ in range(5000):\n    if d6() + d6() == 7:\n        sevens += 1",
        {"sevens": 1 / 6},
    ),
    "a generator in a sum": (
        D6 + "rate = sum(1 for _ in range(5000) if d6() + d6() == 7) / 5000",
        {"rate": 1 / 6},
    ),
    "one less a rate has no name": (
        D6 + "misses = 1 - sum(d6() + d6() == 7 for _ in range(5000)) / 5000",
        {"value": 1 / 6},
    ),
    "the length of a comprehension": (
        "print(len([0 for _ in range(5000) if random.random() < 0.25]) / 5000)",
        {"value": 0.25},
    ),
    "a map": (
        "rolls = list(map(lambda _: random.randint(1, 4), range(5000)))",
        {"rolls": 2.5},
    ),
    "a function that returns the rate": (
        "def chance(n, need):\n    hits = 0\n    for _ in range(n):\n"
        "        hits += random.randint(1, 20) >= need\n    return hits / n\n"
        "print(chance(200, 16))",
        {"hits": 0.25},
    ),
    "a game that is handed in": (
        "def game():\n    return random.random() < 0.3\n"
        "def rate(games, play):\n    won = 0\n    for _ in range(games):\n"
        "        if play() == True:\n            won += 1\n    return won / games\n"
        "print(rate(5000, game))",
        {"won": 0.3},
    ),
    "definitions inside main": (
        "def main():\n    need = 5\n    class Die:\n        def roll(self):\n"
        "            return random.randint(1, 6)\n    def hit():\n"
        "        return Die().roll() >= need\n"
        "    hits = 0\n    for _ in range(5000):\n        hits += hit()\n    print(hits)\nmain()",
        {"hits": 1 / 3},
    ),
    "a pool of processes": (
        "import multiprocessing\ndef play(job):\n    number, sides = job\n"
        "    return random.randint(1, sides) == 1\nnumbers = range(5000)\n"
        "with multiprocessing.Pool() as pool:\n"
        "    won = pool.map(play, [(0, 4) for _ in numbers])\nprint(sum(won))",
        {"won": 0.25},
    ),
    "joblib and Numba": (
        "from joblib import Parallel, delayed\nimport numba\n@numba.njit(cache=True)\n"
        "" + D6 + "def two():\n    return d6() + d6()\n"
        "def spare():\n    return 0\ndef main():\n"
        "    totals = Parallel(2)(delayed(two)() for _ in range(5000))\n"
        "    print(totals, spare())\nmain()",
        {"value": 7},
    ),
    "objects that are made first and played later": (
        "class Game:\n    def play(self):\n        self.score = random.randint(0, 8)\n"
        "games = [Game() for _ in range(5000)]\nfor game in games:\n    game.play()\n"
        "mean = sum(game.score for game in games) / 5000",
        {"mean": 4},
    ),
    "for a set time": (
        "import time\nend, gold = time.time() + 600, 0\nwhile time.time() < end:\n"
        "    gold += random.randint(0, 2)",
        {"gold": 1},
    ),
    "the method of the class that is made": (
        "class Easy:\n    def run(self):\n"
        "        print(sum(random.randint(1, 2) for _ in range(500)))\n"
        "class Hard:\n    def run(self):\n"
        "        print(sum(random.randint(5, 6) for _ in range(500)))\n"
        "study = Hard()\nstudy.run()",
        {"value": 5.5},
    ),
    "a generator function": (
        "def rolls(n):\n    for _ in range(n):\n        yield random.randint(1, 6)\n"
        "sixes = 0\nfor roll in rolls(5000):\n    if roll == 6:\n        sixes += 1",
        {"sixes": 1 / 6},
    ),
    "a method, with tallies as attributes": (
        "class Sim:\n    def __init__(self, games):\n        self.games, self.wins = games, 0\n"
        "    def once(self):\n        if random.random() < 0.4:\n            self.wins += 1\n"
        "    def run(self):\n        for _ in range(self.games):\n            self.once()\n"
        "        print(self.wins / self.games)\nSim(5000).run()",
        {"wins": 0.4},
    ),
    "until enough are collected": (
        "rolls = []\nwhile len(rolls) < 5000:\n    rolls.append(random.randint(1, 8))",
        {"rolls": 4.5},
    ),
    "a countdown": (
        "left, heads = 5000, 0\nwhile left:\n    heads += random.randint(0, 1)\n    left -= 1",
        {"heads": 0.5},
    ),
    "until interrupted": (
        "games = gold = 0\nwhile True:\n    games += 1\n    gold += random.randint(0, 10)\n"
        "    if games % 1000 == 0:\n        print(gold / games)",
        {"gold": 5},
    ),
    "a function that nothing calls": (
        D6 + "def study(games=5000):\n    doubles = 0\n    for _ in range(games):\n"
        "        doubles += d6() == d6()\n    print(doubles / games)",
        {"doubles": 1 / 6},
    ),
    "the outer loop, when the inner is a game": (
        "finals = []\nfor player in range(500):\n    gold = 0\n    for day in range(30):\n"
        "        gold += random.randint(0, 2)\n    finals.append(gold)",
        {"finals": 30},
    ),
    "the inner loop, when the outer only repeats an estimate": (
        "rates = []\nfor batch in range(30):\n    hits = 0\n    for _ in range(500):\n"
        "        hits += random.random() < 0.2\n    rates.append(hits / 500)",
        {"hits": 0.2},
    ),
    "the outer loop, when it draws a board for the inner": (
        "means = []\nfor board in range(10):\n    top = random.choice([2, 10])\n"
        "    rolls = [random.randint(0, top) for _ in range(20)]\n"
        "    means.append(sum(rolls) / len(rolls))",
        {"means": 3},
    ),
    "not the loop that builds the deck": (
        "deck = []\nfor _ in range(100):\n    deck.append(random.choice([5, 5]))\n"
        "total = 0\nfor _ in range(5000):\n    total += random.choice(deck) + len(deck)",
        {"total": 105},
    ),
    "not the loop in a branch that is off": (
        "DEBUG = False\nhits = 0\nif DEBUG:\n    for _ in range(100):\n"
        "        hits += random.random()\n"
        "else:\n    for _ in range(5000):\n        hits += random.randint(2, 4)",
        {"hits": 3},
    ),
    "a menu around it": (
        "while True:\n    if input() == 'go':\n        heads = 0\n        for _ in range(5000):\n"
        "            heads += random.randint(0, 1)\n        print(heads)",
        {"heads": 0.5},
    ),
    "a script that plays once": (
        D6 + "square = turns = 0\nwhile square < 2:\n    square += d6()\n    turns += 1\n"
        "print('It took', turns, 'turns')",
        {"turns": 7 / 6},
    ),
    "a deck that is dealt to its end is one game": (
        "deck = [1] * 30 + [0] * 70\nrandom.shuffle(deck)\nhits = 0\nfor _ in range(50):\n"
        "    hits += deck.pop() * random.randint(1, 1)\nprint(hits)",
        {"hits": 15},
    ),
}

TALLIES = {
    "a global in a helper": (
        "wins = 0\ndef play():\n    global wins\n    if random.random() < 0.3:\n        wins += 1\n"
        "        print(wins / (game + 1))\nfor game in range(5000):\n    play()",
        {"wins": 0.3},
    ),
    "a rate that a helper works out only to print": (
        "wins = []\ndef play():\n    wins.append(random.random() < 0.3)\n"
        "    rate = sum(wins) / len(wins)\n    print(rate)\nfor _ in range(5000):\n    play()",
        {"wins": 0.3},
    ),
    "a method that is found by its name": (
        "gold = 0\nclass Hero:\n    def do_loot(self):\n        global gold\n        gold += 4\n"
        "    def do_rest(self):\n        pass\nfor _ in range(5000):\n"
        "    getattr(Hero(), 'do_' + random.choice(['loot', 'rest']))()",
        {"gold": 2},
    ),
    "a count of progress reports": (
        "wins = since = reports = 0\nfor _ in range(5000):\n    wins += random.random() < 0.3\n"
        "    since += 1\n    if since == 100:\n        since = 0\n        reports += 1\n"
        "        print(reports, wins)",
        {"wins": 0.3},
    ),
    "the winner's own counter": (
        "class Player:\n    def __init__(self):\n        self.won = 0\n"
        "players = [Player(), Player()]\nfor _ in range(5000):\n"
        "    winner = players[random.random() < 0.7]\n    winner.won += 1",
        {"players.0.won": 0.3, "players.1.won": 0.7},
    ),
    "a class's counter": (
        "class Game:\n    crits = 0\n    def __init__(self):\n"
        "        Game.crits += random.randint(1, 20) == 20\nfor _ in range(5000):\n    Game()",
        {"Game.crits": 0.05},
    ),
    "fixed keys": (
        "tally = {'crit': 0, 'hit': 0}\nfor _ in range(5000):\n"
        "    tally[random.choice(['crit', 'hit', 'hit', 'hit'])] += 1",
        {"tally.crit": 0.25, "tally.hit": 0.75},
    ),
    "several keys a pass, of which some are missing": (
        "seen = {}\nfor _ in range(5000):\n    for _ in range(3):\n"
        "        face = random.randint(1, 2)\n"
        "        seen[face] = seen.get(face, 0) + 1",
        {"seen.1": 1.5, "seen.2": 1.5},
    ),
    "several items a pass are one sample": (
        "hits = []\nfor _ in range(5000):\n    size = random.choice([1, 3])\n"
        "    for _ in range(size):\n        hits.append(size)",
        {"hits": 2.5},
    ),
    "an entry for each setting": (
        "wins = {}\nfor sides in (4, 6):\n    wins[sides] = 0\n    for _ in range(5000):\n"
        "        if random.randint(1, sides) == 1:\n            wins[sides] += 1",
        {"wins": 0.25},
    ),
    "a mean that is divided as it goes": (
        "N = 5000\nmean = 0\nfor _ in range(N):\n    mean += random.randint(1, 6) / N",
        {"mean": 3.5},
    ),
    "a running rate is only for a plot": (
        "wins, rates = 0, []\nfor i in range(5000):\n    wins += random.random() < 0.3\n"
        "    rate = wins / (i + 1)\n    rates.append(rate)",
        {"wins": 0.3},
    ),
    "a record": (
        "best = 0\nfor _ in range(5000):\n    score = random.randint(1, 9)\n"
        "    best = max(best, score)",
        {"score": 5},
    ),
    "an array that is read back": (
        "import numpy as np\nrolls, sixes = np.zeros(5000, int), np.zeros(5000)\n"
        "for i in range(5000):\n    rolls[i] = random.randint(1, 6) + 0.5\n"
        "    if rolls[i] == 6:\n        sixes[i] = 1",
        {"rolls": 3.5, "sixes": 1 / 6},
    ),
    "objects that are kept, and measured later": (
        "class Game:\n    def __init__(self):\n        self.turns = random.randint(1, 3)\n"
        "games = [Game() for _ in range(5000)]\nlong = sum(g.turns > 2 for g in games)",
        {"long": 1 / 3},
    ),
    "a later loop over the results": (
        "rolls = [random.randint(1, 6) for _ in range(5000)]\nhigh = 0\n"
        "for roll in rolls:\n    if roll > 4:\n        high += 1",
        {"rolls": 3.5, "high": 1 / 3},
    ),
    "a later comparison of an array": (
        "import numpy as np\nrolls = [random.randint(1, 6) for _ in range(5000)]\n"
        "rolls = np.array(rolls)\nhigh = np.mean(rolls > 4)\n"
        "spread = sum((r - high) ** 2 for r in rolls)",
        {"rolls": 3.5, "high": 1 / 3},
    ),
    "a record with the game's number": (
        "log = []\nfor i in range(5000):\n"
        "    log.append({'game': i + 1, 'gold': random.randint(0, 4)})",
        {"log.gold": 2},
    ),
    "a number that only seeds": (
        "def play(seed):\n    return random.Random(seed).randint(1, 6)\n"
        "high = 0\nfor i in range(5000):\n    high += play(i) > 4",
        {"high": 1 / 3},
    ),
    "what is only printed": (
        "for i in range(100):\n    damage = random.randint(2, 4)\n    print(f'Hit {i}: {damage}')",
        {"damage": 3},
    ),
    "a deck that is shuffled in place": (
        "deck = list(range(10))\nrandom.shuffle(deck)\ntop = 0\nfor _ in range(5000):\n"
        "    random.shuffle(deck)\n    top += deck[0]",
        {"top": 4.5},
    ),
}

LOADING = {
    "plots, files and packages that are not there": (
        "import matplotlib.pyplot as plt, no_such_frames as pd\nfrom tqdm import tqdm\n"
        "import sys\nsys.stdout = open('out.txt', 'w')\nlog = open('log.txt', 'w')\nrolls = []\n"
        "for _ in tqdm(range(10**9)):\n    rolls.append(roll := random.randint(1, 6))\n"
        "    log.write(str(roll))\npd.Frame(rolls).to_csv('rolls.csv')\nplt.hist(rolls)\ninput()",
        {"rolls": 3.5},
    ),
    "a count that is asked for": (
        "n = int(input('How many? '))\nrolls = [0] * n\nfor i in range(n):\n"
        "    rolls[i] = random.randint(1, 6)",
        {"rolls": 3.5},
    ),
    "argparse's defaults": (
        "import argparse\ndef options():\n    parser = argparse.ArgumentParser()\n"
        "    parser.add_argument('games', type=int)\n"
        "    parser.add_argument('--sides', type=int, default=4)\n    return parser.parse_args()\n"
        "def main():\n    args = options()\n    total = 0\n    for _ in range(args.games):\n"
        "        total += random.randint(1, args.sides)\n    print(total)\nmain()",
        {"total": 2.5},
    ),
    "a default for what is not typed": (
        "import sys\nsides = int(sys.argv[1]) if len(sys.argv) > 1 else 4\n"
        "bonus = int(input() or 1)\n"
        "rolls = [random.randint(1, sides) + bonus for _ in range(5000)]",
        {"rolls": 3.5},
    ),
    "set-up through an alias": (
        "class Hero:\n    hp = 0\nparty = [Hero()]\nfor hero in party:\n    hero.hp = 10\n"
        "total = 0\nfor _ in range(5000):\n    total += random.randint(0, party[0].hp)",
        {"total": 5},
    ),
    "a local that shares a global's name": (
        "sides = 4\ndef die():\n    return random.randint(1, sides)\n"
        "def study(sides):\n    total = 0\n    for _ in range(5000):\n"
        "        total += die() + sides\n"
        "    print(total)\nstudy(100)",
        {"total": 102.5},
    ),
}
SHAPES = FINDING_THE_LOOP | TALLIES | LOADING


@pytest.mark.parametrize("name", SHAPES)
def test_shape(run, tmp_path, name):
    source, means = SHAPES[name]
    result = run(source)
    assert_means(result, means)
    assert result.notes[0].startswith("The trial is one")
    assert [each.name for each in tmp_path.iterdir()] == ["game.py"]
    assert bool(warnings_of(result)) == (name == "not the loop that builds the deck")


CARRIED = {
    "a place on the board": (
        "place = on_go = 0\nfor _ in range(5000):\n    place = (place + random.randint(1, 2)) % 4\n"
        "    on_go += place == 0",
        "place",
        {"on_go": 0.25},
    ),
    "a pity counter in an object": (
        "class Banner:\n    misses = 0\n    def pull(self):\n"
        "        hit = self.misses == 1 or random.random() < 0.5\n"
        "        self.misses = 0 if hit else 1\n        return hit\n"
        "banner = Banner()\nrares = sum(banner.pull() for _ in range(5000))",
        "banner",
        {"rares": 2 / 3},
    ),
    "who starts alternates": (
        "wins = 0\nfor game in range(5000):\n"
        "    wins += random.random() < (0.9 if game % 2 else 0.5)",
        "game",
        {"wins": 0.7},
    ),
    "an iterator": (
        "import itertools\nturns = itertools.cycle([0, 10])\ntotal = 0\nfor _ in range(5000):\n"
        "    total += next(turns) + random.randint(0, 2)",
        "turns",
        {"total": 6},
    ),
    "a purse that the rules read": (
        "purse = 0\nfor _ in range(5000):\n"
        "    purse += random.choice([1, 3] if purse >= 0 else [0])\n"
        "print(purse)",
        "purse",
        {"purse": 2},
    ),
}


@pytest.mark.parametrize("name", CARRIED)
def test_state_that_carries_over(run, name):
    source, state, means = CARRIED[name]
    result = run(source, trials=600)
    assert f"It carries {state} from pass to pass" in result.notes[0]
    assert_means(result, means)


def test_a_rare_change_counts_as_state(tmp_path):
    source = "import random\nbag = [0]\ntotal = 0\nfor _ in range(5000):\n    total += len(bag)\n"
    source += "    if random.random() < 1e-9:\n        bag.append(1)"
    assert load_model(write_model(tmp_path, source)).keeps_state


def test_an_object_that_is_judged_to_carry_nothing_is_named(run):
    result = run(TALLIES["a deck that is shuffled in place"][0], trials=10)
    assert result.notes[1].startswith("A pass changes deck, but none was seen to affect the next")


def test_a_short_run_with_state_offers_the_whole_run(run):
    source = "seen, new = set(), 0\nfor _ in range(30):\n    card = random.randint(1, 30)\n"
    source += "    new += card not in seen\n    seen.add(card)\nprint(new)"
    assert warnings_of(run(source, trials=100))[0].endswith("game.py:__main__")
    assert_means(run(source, ":__main__"), {"new": 30 * (1 - (29 / 30) ** 30)})


TWO_LOOPS = """
stay = switch = 0
for _ in range(5000):
    stay += random.randint(1, 3) == 1
for _ in range(5000):
    switch += random.randint(1, 3) != 1
"""


def test_several_loops_are_listed_with_their_commands(run):
    listing = r"(?s)2 loops.*run \S*game.py:4 .*stay.*run \S*game.py:6 .*switch"
    with pytest.raises(InputError, match=listing):
        run(TWO_LOOPS)
    assert_means(run(TWO_LOOPS, ":6"), {"switch": 2 / 3})
    with pytest.raises(InputError, match=r"(?s)game.py:3 starts no loop.*game.py:4"):
        run(TWO_LOOPS, ":3")


CONSTANTS = """
SIDES, BONUS, DICE, RUNS = 6, 1, 1, 5000
faces = list(range(1, DICE * 2))
def die():
    return random.randint(1, SIDES)
def greedy():
    return 0
def wary():
    return 100
def study(strategy, extra):
    total = 0
    for _ in range(RUNS):
        total += die() + BONUS + random.choice(faces) + strategy() + extra
    print(total / RUNS)
study(greedy, 0)
study(greedy, 5)
"""


def test_constants_and_arguments_are_parameters(run):
    result = run(CONSTANTS)
    assert list(result.params) == ["BONUS", "strategy", "extra", "SIDES", "DICE"]
    assert result.notes[1].endswith("game.py extra=0,5")
    changed = run(CONSTANTS, SIDES="2", BONUS="0", DICE="3", strategy="wary")
    assert_means(changed, {"total": 1.5 + 3 + 100})
    with pytest.raises(InputError, match=r"no parameter 'sides'. Did you mean 'SIDES'"):
        run(CONSTANTS, sides="2")
    with pytest.raises(InputError, match="no parameter 'RUNS'"):
        run(CONSTANTS, RUNS="2")


def test_an_argument_keeps_a_name_that_a_global_has_too(run):
    source = LOADING["a local that shares a global's name"][0]
    assert_means(run(source, ":7"), {"total": 102.5})
    assert run(source).params == {"sides_2": 100, "sides": 4}
    unread = source.replace("randint(1, sides)", "randint(1, 4)\ndef show():\n    print(sides)")
    assert_means(run(unread, sides="10"), {"total": 12.5})


def test_what_the_trial_asks_for_must_be_given(run):
    source = "chance = float(input('Percent? '))\nchance = chance / 100\n"
    source += "hits = sum(random.random() < chance for _ in range(5000))"
    with pytest.raises(InputError, match=r"(?s)asks for chance as it runs.*game.py:2"):
        run(source)
    assert_means(run(source, chance="25"), {"hits": 0.25})


def test_a_trial_that_asks_the_player_is_refused(run):
    source = "wins = 0\nfor _ in range(5000):\n    wins += int(input()) == random.randint(1, 6)"
    with pytest.raises(InputError, match=r"(?s)asks the player.*game.py:4"):
        run(source)


BATTLE = "def battle(attackers=3):\n    return {'left': random.randint(0, attackers)}\n"


@pytest.mark.parametrize(
    "loop",
    [
        "results = [battle() for _ in range(10**9)]",
        "total = 0\nfor _ in range(10**9):\n    total += battle()['left']",
        "for _ in range(3):\n    print(battle())",
        "for n in range(1, 9):\n    print(n, battle(n))",
        "if __name__ == '__main__':\n    a, b = battle(), battle(5)\n    print(a, b)",
    ],
)
def test_a_function_whose_results_are_only_collected_is_the_model(run, loop):
    assert_means(run(BATTLE + loop), {"left": 1.5})
    assert_means(run(BATTLE + loop, attackers="8"), {"left": 4})


def test_the_scripts_arguments_fill_in_for_missing_defaults_and_are_pointed_out(run):
    loop = "results = [battle(8) for _ in range(5000)]"
    assert_means(run(BATTLE.replace("=3", "") + loop), {"left": 4})
    assert warnings_of(run(BATTLE + loop))[0].endswith("add attackers=8")


def test_a_function_with_a_loop_of_its_own_stays_the_model(run):
    source = "def dps(rounds=40):\n    dealt = 0\n    for _ in range(rounds):\n"
    source += "        dealt += random.randint(0, 2)\n    return dealt / rounds\nprint(dps())"
    assert_means(run(source), {"value": 1})
    estimate = source.replace("40", "5000")
    assert list(run(estimate)) == ["dealt"]
    assert list(run(estimate, rounds="10")) == ["value"]


def test_a_function_gets_what_main_sets_up_without_mains_loop(run):
    source = "def hit():\n    return random.choice(DECK)\ndef main():\n    global DECK\n"
    source += "    DECK = [2, 4]\n    print(sum(hit() + 1 for _ in range(10**10)))\nmain()"
    assert_means(run(source, ":hit"), {"value": 3})


def test_a_strategy_is_named_where_its_parameter_has_no_default(run):
    source = "def greedy():\n    return 7\ndef play(strategy):\n    return strategy()"
    assert_means(run(source, ":play", strategy="greedy"), {"value": 7})


def test_a_slow_line_that_must_run_is_named(run, monkeypatch, capsys):
    monkeypatch.setattr("oddsmith.engines.models.loading._SLOW_SECONDS", 0.05)
    source = "import threading\nTOP = threading.Event().wait(0.4) or 2\n"
    result = run(source + "rolls = [random.randint(0, TOP) for _ in range(5000)]")
    assert "game.py:3: TOP =" in capsys.readouterr().err
    assert "slow at game.py:3" in result.notes[-1]


def test_an_error_names_the_scripts_own_line(run):
    with pytest.raises(Exception, match=r"(?s)ZeroDivisionError.*game.py:5: +total \+= 6 // x"):
        run("total = 0\nfor _ in range(5000):\n    x = random.randint(0, 1)\n    total += 6 // x")


@pytest.mark.parametrize(
    "line", ["print 'wins', wins", "print wins", "x = 0777", "if 1 <> 2: pass"]
)
def test_python_2_is_named(run, line):
    with pytest.raises(InputError, match=r"game.py:2 is written for Python 2"):
        run(line)


def test_a_stock_that_only_runs_down_is_played_from_start_to_end(run):
    source = "left, sold = 30, 0\nfor _ in range(1200):\n    if left and random.random() < 0.5:\n"
    source += "        left -= 1\n        sold += 1\nprint(sold / 1200)"
    assert_means(run(source, trials=20), {"value": 30 / 1200})


def test_a_running_total_that_the_rules_read_offers_the_whole_run(run):
    source = "queue = served = 0\nfor _ in range(5000):\n    queue += random.random() < 0.2\n"
    source += "    if queue and random.random() < 0.6:\n        queue -= 1\n        served += 1\n"
    assert "game.py:__main__" in warnings_of(run(source + "print(served)", trials=100))[0]


ROLLS = D6 + "rolls = []\nfor _ in range(5000):\n    rolls.append(d6() + 1)\n"


@pytest.mark.parametrize(
    "later", ["for i in range(5000): rolls[i] -= 2", "rolls = [r for r in rolls if r > 3]"]
)
def test_results_that_the_script_goes_on_to_change_are_pointed_out(run, later):
    [warning] = warnings_of(run(f"{ROLLS}{later}\nprint(sum(rolls) / len(rolls))", trials=10))
    assert "rolls is measured as the loop collects it" in warning
    assert "game.py:7" in warning


def test_sorting_the_results_changes_nothing(run):
    result = run(ROLLS + "rolls.sort()\nprint(len([r for r in rolls if r > 5]) / 5000)")
    assert_means(result, {"rolls": 4.5, "r > 5": 1 / 3})
    assert not warnings_of(result)


def test_a_later_figure_of_an_array_that_is_filled_in(run):
    source = "import numpy as np\nTOP = 4\ncosts = np.zeros(5000)\nfor i in range(5000):\n"
    source += "    costs[i] += random.randint(1, 6)\nprint((costs > TOP).mean())"
    assert_means(run(source, TOP="3"), {"costs": 3.5, "costs > TOP": 0.5})


def test_a_running_mean_of_a_list_that_is_filled_in_drops_away(run):
    source = "rolls, means = [0] * 5000, []\nfor i in range(5000):\n"
    source += "    rolls[i] = random.randint(1, 6)\n    means.append(sum(rolls) / (i + 1))"
    assert_means(run(source), {"rolls": 3.5})


HAUL = "def haul(rooms{}):\n    return sum(random.randint(1, 2) for _ in range(rooms))\n"
HAUL += "gold = [haul(2) for _ in range(5000)]\n"


def test_later_figures_of_a_collected_function(run):
    later = "rich = sum(g == 4 for g in gold)\nprint(rich)"
    assert_means(run(HAUL.format("") + later), {"gold": 3, "rich": 0.25})
    assert_means(run(HAUL.format("") + later, rooms="4"), {"value": 6})
    by_default = run(HAUL.format("=2") + later)
    assert_means(by_default, {"value": 3})
    assert "work out rich" in by_default.notes[-1]
    assert_means(run(HAUL.format("=2") + later, ":4"), {"gold": 3, "rich": 0.25})


def test_a_line_that_is_named_gives_its_own_arguments(run):
    assert_means(run(HAUL.format("=9"), ":4"), {"value": 3})


def test_the_printed_model_has_the_scripts_arguments(run, tmp_path):
    text = load_model(write_model(tmp_path, "import random\n" + HAUL.format(""))).text()
    assert_means(run(text), {"value": 3})


def test_a_second_run_after_a_constant_has_changed_is_pointed_out(run):
    source = (
        "TOP = 2\ndef mean():\n    return sum(random.randint(0, TOP) for _ in range(5000)) / 5000\n"
    )
    source += "print(mean())\nTOP = 8\nprint(mean())"
    assert run(source, trials=10).notes[-1].endswith("game.py:7")
    assert_means(run(source, ":7"), {"value": 4})


@pytest.mark.parametrize(
    "setup, use, name",
    [
        ("ODDS = {'rare': 0.9}", "ODDS['rare']", "ODDS.rare"),
        ("ODDS = {}\nODDS[3] = 0.9", "ODDS[3]", "ODDS.3"),
        ("import numpy as np\nODDS = np.array([0.9, 0.9])", "ODDS[1]", "ODDS.1"),
        ("class Box:\n    pass\nbox = Box()\nbox.odds = 0.9", "box.odds", "box.odds"),
    ],
)
def test_an_entry_is_set_after_a_dot(run, tmp_path, setup, use, name):
    source = f"{setup}\nwins = sum(random.random() < {use} for _ in range(5000))"
    assert_means(run(source, **{name: "0.25"}), {"wins": 0.25})
    text = load_model(tmp_path / "game.py", {name: 0.25}).text()
    assert_means(run(text), {"wins": 0.25})
    with pytest.raises(InputError, match="has no such entry"):
        run(source, **{name + "0": "0.25"})


def test_a_function_that_needs_arguments_and_is_called_once_is_run_as_the_script_runs_it(run):
    source = "def best(n):\n    return max(random.randint(0, 1) for _ in range(n))\nprint(best(2))"
    assert_means(run(source), {"value": 0.75})
    assert_means(run(source, n="1"), {"value": 0.5})
