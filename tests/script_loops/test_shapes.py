"""The shapes that scripts come in. Each is sampled, and held to a closed form."""

import pytest
from script_loops.checking import D6, assert_means, warnings_of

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


def test_an_object_that_is_judged_to_carry_nothing_is_named(run):
    result = run(TALLIES["a deck that is shuffled in place"][0], trials=10)
    assert result.notes[1].startswith("A pass changes deck, but none was seen to affect the next")


def test_an_argument_keeps_a_name_that_a_global_has_too(run):
    source = LOADING["a local that shares a global's name"][0]
    assert_means(run(source, ":7"), {"total": 102.5})
    assert run(source).params == {"sides_2": 100, "sides": 4}
    unread = source.replace("randint(1, sides)", "randint(1, 4)\ndef show():\n    print(sides)")
    assert_means(run(unread, sides="10"), {"total": 12.5})
