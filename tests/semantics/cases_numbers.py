"""Ints, floats and bools, where Python differs from the machine."""

import math
import random
from random import randint


def signed():
    return randint(-20, 20)


def nonzero():
    return random.choice([-7, -4, -2, -1, 1, 2, 3, 8])


def case_floor_division_and_modulo():
    a, b = signed(), nonzero()
    return [a // b, a % b, *divmod(a, b), a // 4, a % 4, a // -4, a % -4, -a // 3, -(a // 3)]


def case_float_floor_division_and_modulo():
    a, b = signed() / 10, nonzero() / 10
    return [a // b, a % b, *divmod(a, b), math.fmod(a, b), 1 // 0.1, -1e-20 % abs(b)]


def case_shifts_past_the_word():
    a, n = signed(), random.choice([0, 1, 31, 32, 63, 64, 65, 200])
    return [a >> n, 0 << n, a << n % 40, -1 >> n]


def case_bits_of_negative_numbers():
    a, b = signed(), signed()
    return [a & b, a | b, a ^ b, ~a, a & -a, a & 0xFF, a.bit_length(), a.bit_count()]


def case_sum_passes_the_largest_word():
    top = 2**63 - 1 - randint(0, 3)
    return (top + randint(0, 6)) // 2**40


def case_product_passes_the_largest_word():
    return randint(3037000495, 3037000505) * 3037000500 % 1009


def case_smallest_word_negated():
    low = -(2**63) + randint(0, 2)
    return [abs(low) % 1000, -low % 1000, low // -1 % 1000, low % -1]


def case_left_shift_into_the_sign():
    board = 1 << randint(60, 66)
    return {"positive": board > 0, "length": board.bit_length()}


def case_linear_congruence():
    state = randint(1, 2**40)
    return (state * 6364136223846793005 + 1442695040888963407) % 2**64 >> 40


def case_large_int_against_float():
    n = 2**53 + randint(-1, 3)
    return {"equal": n == float(n), "above": n > 2.0**53, "below": 2.0**53 + 2 > n}


def case_true_division_of_large_ints():
    return (2**53 + randint(0, 99)) / 3 - 3002399751580330


def case_powers():
    a, n = nonzero(), randint(0, 5)
    return [a**n, -(a**2), (-a) ** 3, 0**n, pow(a, n, 7), pow(a, n, -7)]


def case_negative_power_is_a_float():
    return 2 ** randint(-3, 3) + 4**0.5


def case_round_half_to_even():
    n = signed()
    return [round(n + 0.5), round(n / 2), round(n * 5, -1), round(n * 25, -2), round(n)]


def case_round_to_places():
    x = randint(0, 3000) / 1000
    return [round(x, 2), round(-x, 1), round(2.675, 2), round(x, 0), round(x * 100, -1)]


def case_float_to_int():
    x = signed() / 4
    return [int(x), math.trunc(x), math.floor(x), math.ceil(x)]


def case_floats_are_not_reassociated():
    x = random.random()
    return [(x + 1e16) - 1e16, x * 0.1 * 10 - x, x / 3 - x * (1 / 3), x * x - x * x]


def case_float_sum():
    values = [random.choice([0.1, 1e16, -1e16, 0.7]) for _ in range(6)]
    return [sum(values), math.fsum(values), sum(values, 0.5)]


def case_negative_zero():
    zero = randint(-1, 1) * 0.0
    return [math.copysign(1, x) for x in (zero, -zero, zero + 0, abs(zero), zero % -2)]


def case_infinity_as_a_sentinel():
    best = float("inf")
    for _ in range(randint(0, 3)):
        best = min(best, signed())
    return -99 if math.isinf(best) else best


def case_nan_compares_false():
    x = random.choice([math.nan, 1.0, 2.0])
    return {
        "lt": x < 1.5,
        "not_ge": not x >= 1.5,
        "ne": x != x,
        "truth": bool(x),
        "first_kept": math.isnan(max(x, 1.5)),
        "second_dropped": math.isnan(min(1.5, x)),
    }


def case_int_that_becomes_a_float():
    gold = randint(1, 9)
    for _ in range(randint(0, 2)):
        gold *= 1.5
    return [gold, gold // 2, gold % 2]


def case_int_stays_an_int_until_then():
    gold = randint(0, 2)
    item = [10, 20, 30][gold]
    label = str(gold)
    gold /= 2
    return {"item": item, "label": label, "gold": gold}


def case_int_or_float_keeps_its_type():
    x = max(randint(0, 3), 1.5)
    return {"is_int": isinstance(x, int), "text": str(x)}


def case_int_or_float_keeps_its_digits():
    x = 2**53 + 1 if randint(0, 1) else 0.5
    return x % 2


def case_bools_are_ints():
    a, b = signed() > 0, signed() > 0
    return [a + b, a - b, -a, a * 7, a << 2, [5, 6][a], sum([a, b, True]), int(a & b), a / 2]


def case_bool_or_int_keeps_its_type():
    a, b = signed() > 0, signed() > 0
    return f"{a & b} {a | 0} {+a} {a or 2} {max(a, 0)} {isinstance(a, int)}"


def case_math_on_ints():
    a, b, n = signed(), signed(), randint(0, 12)
    whole = [math.gcd(a, b), math.lcm(a, b), math.isqrt(n * n + abs(a)), math.factorial(n)]
    return [*whole, math.comb(n, 5), math.perm(n, 3), math.prod(range(1, n % 4))]


def case_math_on_floats():
    x, n = random.uniform(0.1, 9), randint(1, 1000)
    logs = [math.log(x), math.log(n, 10), math.log2(n), math.log10(n), math.exp(x)]
    angles = [math.sin(x), math.cos(x), math.tanh(x), math.atan2(-x, n), math.radians(n)]
    return [*logs, *angles, math.sqrt(n), math.pow(x, 2.5), x**2, x**3]


def case_distances():
    a, b = signed(), signed()
    close = math.isclose(a * 0.1 * 3, a * 0.3)
    return {"hypot": math.hypot(a, b), "dist": math.dist((a, 1), (2, b)), "close": close}


def raises_division_by_zero():
    return 12 // randint(-1, 2) + 12 % randint(-1, 2) + 12 / randint(-1, 2)


def raises_float_division_by_zero():
    return 1.5 / (randint(-1, 2) * 0.5) + 1.5 % (randint(-1, 2) * 0.5)


def raises_even_if_the_result_is_unused():
    n = randint(0, 3)
    _ = 1 // n
    return n


def raises_negative_shift():
    return 8 >> randint(-1, 3)


def raises_zero_to_a_negative_power():
    return 0.0 ** randint(-1, 2)


def raises_math_domain():
    return math.sqrt(randint(-1, 5)) + math.log(randint(0, 5))


def raises_float_overflow():
    return math.exp(randint(705, 712)) > 10.0 ** randint(305, 310)


def raises_infinity_to_int():
    return int(random.choice([1.5, -2.5, math.inf, math.nan]))


def raises_none_arithmetic():
    bonus = random.choice([None, 0, 2])
    return bonus + 1


def raises_none_ordering():
    best = None if randint(0, 1) else 3
    return best < 5


def case_powers_that_recur():
    bases = (0.0, -0.0, 1.1, 1.15, -2.0)
    return sum(bases[randint(0, 4)] ** randint(0, 700) * 1e-200 for _ in range(40)), 0.0 ** randint(
        0, 1
    )
