"""Dicts, sets, Counter, defaultdict and deque."""

import random
from collections import Counter, defaultdict, deque
from random import randint


def dice(n=5):
    return [randint(1, 6) for _ in range(n)]


def flat(mapping):
    return [x for item in mapping.items() for x in item]


def case_overwriting_keeps_the_place():
    return flat({die: place for place, die in enumerate(dice(8))})


def case_reinserting_moves_to_the_end():
    d = dict.fromkeys(range(1, 7), 0)
    for die in dice():
        d[die] = d.pop(die) + 1
    return flat(d)


def case_many_insertions_and_deletions():
    d = {}
    for turn in range(200):
        key = randint(-20, 20) * 64
        if key in d:
            del d[key]
        else:
            d[key] = turn
    return flat(d)


def case_get_and_pop_defaults():
    d = dict(zip(dice(3), range(3)))
    return {
        "absent": d.get(1) is None,
        "falsy": d.get(2) or -1,
        "default_is_drawn": d.get(3, randint(10, 20)),
        "popped": d.pop(4, None),
        "next": randint(1, 100),
    }


def case_setdefault_returns_the_stored_list():
    groups = {}
    for die in dice():
        groups.setdefault(die % 3, []).append(die)
    return [x for group in groups.values() for x in group]


def case_fromkeys_shares_its_value():
    hands = dict.fromkeys("ab", [])
    hands[random.choice("ab")].append(randint(1, 6))
    return hands["a"] + hands["b"]


def case_merging_dicts():
    a, b = dict(zip(dice(3), dice(3))), dict(zip(dice(3), dice(3)))
    merged, alias, copy = flat(a | b) + flat({**b, **a}), a, a.copy()
    a |= b
    copy.update([(1, 0), (9, 9)])
    b.clear()
    return merged + flat(alias) + flat(copy) + flat(b)


def case_popitem_takes_the_last():
    d = {die: -die for die in dice()}
    return [next(iter(d)), *reversed(d), *d.popitem(), len(d)]


def case_dict_equality_ignores_order():
    return {die: 1 for die in dice(2) + [1, 2, 3]} == {die: 1 for die in [3, 2, 1] + dice(2)}


def case_views_are_live():
    d = {1: 1}
    keys, values = d.keys(), d.values()
    d[randint(1, 3)] = 5
    return [len(keys), sum(values), int((2, 5) in d.items()), *sorted(keys & {1, 2})]


def case_equal_numbers_are_one_key():
    d = {1: 10, 2: 20}
    d[randint(1, 4) / 2] = 30
    return [len(d), d[True], len({0.0, -0.0, randint(0, 1) * 1.0})]


def case_tuple_keys():
    visits = {}
    for _ in range(8):
        cell = randint(-1, 0), random.choice("ab")
        visits[cell] = visits.get(cell, 0) + 1
    return [*visits.values(), max(visits, key=visits.get)[0]]


def case_record_with_fields_of_several_types():
    hero = {"name": "rogue", "hp": 5, "speed": 1.5, "bag": []}
    hero["bag"].append(randint(1, 6))
    hero[random.choice(["hp", "speed"])] += 1
    if randint(0, 1):
        hero["cursed"] = True
    return {"sum": hero["hp"] + hero["speed"], "size": len(hero), "cursed": "cursed" in hero}


def case_values_may_change_while_iterating():
    d = dict.fromkeys(range(4), 1)
    seen = []
    for key, value in d.items():
        d[(key + 1) % 4] += value * randint(0, 2)
        seen.append(value)
    return seen


def case_set_algebra():
    a, b = set(dice(4)), set(dice(4))
    by_operator = [a | b, a & b, a - b, a ^ b]
    by_method = [a.union([7]), a.intersection(dice()), a.difference([1]), a.symmetric_difference(b)]
    return [sum(1 << x for x in s) for s in by_operator + by_method]


def case_sets_are_partly_ordered():
    a, b = {x % 3 for x in dice(2)}, {x % 3 for x in dice(3)}
    tests = [a < b, a <= b, a > b, a == b, a.issubset(b), a.issuperset([1]), a.isdisjoint(b)]
    return [int(test) for test in tests]


def case_sets_change_in_place():
    s = alias = set(dice())
    copy = s.copy()
    s.add(7)
    s.remove(7)
    s.discard(randint(1, 9))
    s |= {8}
    s -= {2}
    s ^= {3, 9}
    s.update(dice(2))
    s.difference_update([4])
    s.intersection_update(range(2, 9))
    size = len(copy)
    copy.clear()
    return [size, len(copy), *sorted(alias)]


def case_small_ints_leave_a_set_in_ascending_order():
    faces = set(dice())
    return [*faces, max(faces, key=lambda face: face % 2), faces.pop()]


def case_colliding_ints_leave_a_set_in_table_order():
    return list({randint(0, 40) for _ in range(7)})


def case_frozensets_as_keys():
    return list(Counter(frozenset(dice(2)) for _ in range(12)).values())


def case_counter_reading_does_not_insert():
    c = Counter(dice(3))
    missing = c[9]
    del c[9]
    c[8] += 0
    return [missing, int(c.get(7) is None), *flat(c)]


def case_most_common_breaks_ties_by_first_sight():
    c = Counter(dice(7))
    return [x for pair in c.most_common() + c.most_common(2) + c.most_common(0) for x in pair]


def case_counter_arithmetic_drops_what_is_not_positive():
    a, b = Counter(dice()), Counter(dice())
    return [*flat(a + b), -1, *flat(a - b), -1, *flat(a & b), -1, *flat(a | b)]


def case_counter_subtract_keeps_negatives():
    c = Counter(dice())
    c.subtract(dice())
    c.update({1: 2})
    return [c.total(), len(c), *flat(c), *flat(+c), *c.elements()]


def case_counter_comparison_ignores_zeros():
    purse = Counter(wood=randint(0, 2), ore=randint(0, 1))
    return {"equal": purse == Counter(wood=1), "affords": purse >= Counter(["wood", "ore"])}


def case_defaultdict_reading_inserts():
    d = defaultdict(int)
    total = d[randint(1, 3)] + d.get(randint(4, 6), 0) + (7 in d)
    d[randint(1, 3)] += 2
    return [total, *flat(d)]


def case_defaultdict_factories():
    lists, sets = defaultdict(list), defaultdict(set)
    drawn, nested = defaultdict(lambda: randint(1, 100)), defaultdict(lambda: defaultdict(float))
    for die in dice():
        lists[die % 2].append(drawn[die])
        sets[die % 2].add(die)
        nested[die % 2][die % 3] += 0.5
    return [*lists[0], *lists[1], len(sets[0]), nested[1][0], len(nested[1])]


def case_deque_at_both_ends():
    q = deque()
    for die in dice(40):
        if die < 3:
            q.append(die)
        elif die < 5:
            q.appendleft(die)
        elif q:
            q.pop() if die == 5 else q.popleft()
    return list(q)


def case_deque_maxlen_drops_from_the_other_end():
    q = deque(dice(), maxlen=randint(0, 4))
    q.append(7)
    middle = list(q)
    q.extendleft([8, 9])
    return [*middle, -1, *q, q.maxlen]


def case_deque_methods():
    q = deque(range(5))
    q.rotate(randint(-7, 7))
    q.extend(dice(2))
    q.remove(2)
    q.insert(randint(-2, 3), 9)
    q[-1] += q[1]
    copy = q.copy()
    copy.reverse()
    found = [q.index(9), q.count(3), int(q == copy)]
    q.clear()
    q.rotate()
    return [*found, len(q), *copy]


def raises_dict_grows_under_any_iterator():
    table, way = {1: 1, 2: 2}, randint(0, 4)
    for _ in [
        lambda: zip(reversed([1, 2]), table),
        lambda: zip(table, (n for n in range(2))),
        lambda: iter(table.values()),
        lambda: reversed(table),
        lambda: [],
    ][way]():
        table[len(table) + 1] = 0
    return way


def raises_missing_key():
    return {"axe": 1, "bow": 2}[random.choice(["axe", "bow", "club"])]


def raises_missing_field():
    hero = {"name": "rogue", "hp": 5}
    if randint(0, 1):
        hero["mana"] = 2
    return hero["mana"]


def raises_deleting_a_missing_key():
    d = dict.fromkeys(dice(), 0)
    del d[1]
    return d.pop(2)


def raises_dict_grows_while_iterating():
    d = {1: 0, 2: 0}
    for _ in d:
        d[randint(1, 3)] = 1
    return len(d)


def raises_dict_shrinks_while_iterating():
    d = dict(enumerate(dice(3)))
    for key, value in d.items():
        if value == 1:
            del d[key]
    return len(d)


def raises_set_grows_while_iterating():
    s = {1, 2}
    for _ in s:
        s.add(randint(1, 3))
    return len(s)


def raises_deque_changes_while_iterating():
    q = deque(dice(3))
    for die in q:
        if die == 6:
            q.append(1)
    return len(q)


def raises_set_remove_of_absent():
    s = set(dice())
    s.remove(1)
    return len(s)


def raises_empty_deque():
    return deque(dice(randint(0, 2))).popleft()


def case_a_tally_by_keys_that_vary():
    spent = dict.fromkeys(["sword", "mine", "sword", "repairs"], 0)
    for _ in range(9):
        spent[("sword", "mine", "repairs")[randint(0, 2)]] += randint(1, 6)
    spent["mine"] -= 1
    most = max(spent, key=spent.get)
    return most, spent[most], sum(spent.values()), " ".join(f"{k}{n}" for k, n in spent.items())


def case_a_tally_that_stops_being_one():
    halved, grown = {"hit": 1, "miss": 2}, {"hit": 1, "miss": 2}
    key = ("hit", "miss")[randint(0, 1)]
    halved[key] /= 2
    grown[key] += 1
    grown[key + "!"] = grown[key]
    return list(halved.values()), list(reversed(grown.values()))


def case_a_tally_lacks_a_key():
    tally = {"hit": 1, "miss": 2}
    try:
        tally[("hit", "crit")[randint(0, 1)]] += 1
    except KeyError:
        return -1
    return tally["hit"]


def case_searching_lists_of_many_lengths():
    rolls = [randint(1, 20) for _ in range(randint(0, 26))]
    wanted = randint(1, 20)
    rolls.append(wanted)
    rolls.pop()
    later = rolls.index(wanted, 3) if wanted in rolls[3:] else -1
    return wanted in rolls, rolls.count(wanted), later


def case_a_helper_keeps_what_it_links():
    def note(log, turn):
        scratch = [turn] * randint(1, 9)
        if len(scratch) > 4:
            log.append(scratch)
        return len(scratch)

    def pad(totals, turn):
        totals.append(sum([turn] * 3))

    log, totals = [], []
    for turn in range(20):
        pad(totals, note(log, turn))
    return sum(map(sum, log)), totals
