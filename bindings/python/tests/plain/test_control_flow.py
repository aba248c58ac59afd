"""Ordinary functions give what Python gives for each element."""

import bisect
import cmath
import colorsys
import copy
import dataclasses
import enum
import functools
import math
import operator
from typing import NamedTuple

import numpy as np
import pytest
from support import assert_as_python, assert_same

import offhand as oh

INTEGERS = np.arange(-9, 31)
FLOATS = np.linspace(-3, 3, 25)
OF_INTEGERS, OF_FLOATS = [], []
TABLE = [3, 1, 4, 1, 5, 9, 2, 6]


def of_integers(function):
    OF_INTEGERS.append(function)
    return function


def of_floats(function):
    OF_FLOATS.append(function)
    return function


@of_integers
def collatz(n):
    n, steps = abs(n) + 1, 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


@of_integers
def graded(n):
    if n < 0:
        return -1
    elif n < 10:
        grade = 1
    elif 10 <= n < 20 != n + 5:
        grade = 2
    else:
        if n & 1:
            return 7
        grade = 3
    return grade * 10


@of_integers
def smallest_factor(n):
    for k in range(2, n):
        if k * k > n:
            found = n
            break
        if n % k:
            continue
        found = k
        break
    else:
        found = 0
    return found


@of_integers
def stepped(n):
    total, k = 0, -100
    for k in range(n, -7, -3):
        total += k
    for j in range(-5, 12, n if n else 1):
        total = total * 3 % 1001 + j
    return total, k


@of_integers
def returns_from_loops(n):
    for a in range(1, n):
        for b in range(a, n):
            if a * a + b * b == n:
                return a, b
            if b > 4:
                break
    return 0, 0


@of_integers
def endless(n):
    rounds = 0
    while True:
        rounds += 1
        if n < 0:
            n += 4
            continue
        n //= 2
        if not n:
            break
    return rounds


@of_integers
def while_with_else(n):
    k = 0
    while k < 5:
        if k * 4 == n:
            break
        k += 1
    else:
        k = -1
    return k


@of_integers
def long_ranges(n):
    total, power, listed = 0, 1, []
    for k in range(2000):
        total += k * n % 7
    for k in range(70):
        power = power * 2 % 1_000_003
        listed.append(n + k)
    for k in range(40):
        total += TABLE[k % 8] + listed[-k]
    return total + power, k


@of_integers
def short_circuits(n):
    return (n and 100 // n) or -1, 0 <= n < 8 and TABLE[n] > 3, not (n < 0 or n >= 8 or TABLE[n] < 4)


@of_integers
def swaps(n):
    a, b = 0, 1
    for _ in range(n):
        a, b = b, a + b
    (c, d), *rest = (b, a), n, 2
    return a, c - d + sum(rest)


@of_integers
def counts_comparisons(n):
    count, is_even = 0, n % 2 == 0
    count += n > 0
    count = count + (n > 5)
    return count, (n > 0) - (n < 0), is_even + (n > 3)


@of_integers
def walrus(n):
    half = -1
    if n > 0 and (half := n // 2) > 3:
        return half * 2
    while (n := n + 7) < 12:
        half += n
    return half


@of_integers
def matched(n):
    match n % 7:
        case 0 | 1:
            return 10
        case 2 if n > 10:
            kind = 20
        case _:
            kind = 30
    return kind + (n in (1, 5, 7)) + (n not in range(0, 20, 3)) + {0: 100, 1: 200}[n & 1]


@of_integers
def closures(n):
    total = 0

    def add(amount, times=2):
        nonlocal total
        if amount > 3:
            total += amount * times
            return True
        return False

    for k in range(n):
        if add(k) and k > 9:
            break
    scale = lambda x: x if x < total else -x  # noqa: E731
    return total, scale(n), functools.partial(add, times=5)(n), total


@of_integers
def folds(n):
    return (
        sum(k * k for k in range(n) if k % 3),
        sum([a * b for a in range(n % 5) for b in range(a, 4)]),
        any(n % k == 0 for k in range(2, n)),
        all(TABLE[k] < 9 for k in range(min(n, 8))),
        max((k * 5 % 7 for k in range(n)), default=-1),
        min(range(4), key=lambda k: abs(n - 7 * k)),
        math.prod(k for k in range(1, n % 6)),
        functools.reduce(operator.xor, range(n), 5),
        sum(i * k for i, k in enumerate(reversed(range(n)), 1)),
        sum(a - b for a, b in zip(range(n), range(3, 20, 2), strict=False)),
        len(range(2, n, 3)),
    )


@of_integers
def ordered(n):
    low, middle, high = sorted([n, 7, 20 - n])
    return low, middle, high, (n % 3, n) < (1, 10), max((n % 4, 1), (2, n))[1], (n, 1) == (5, 1)


@of_integers
def integer_maths(n):
    m = abs(n)
    return (
        math.gcd(n, 12),
        math.lcm(n, 4),
        math.isqrt(m),
        math.factorial(m % 15),
        math.comb(m, 3),
        pow(n, m, 13),
    )


@of_integers
def lists(n):
    bins, last = [0] * 4, {"k": 0}
    for k in range(n):
        bins[k * k % 4] += k
        if k % 5 == 0:
            last["k"] = k
    if n > 3:
        bins[-1] = 9
    return *bins, last["k"]


@of_integers
def changes_that_the_first_round_hides(n):
    state, late, same = {"is_first": True}, [0, 0][:], [n]
    for k in range(n):
        scratch = late[:]
        scratch[0] = k
        if not state["is_first"]:
            late[1] += scratch[0]
        same[0], n = n, k
        state["is_first"] = False
    return late[1], same[0]


def power(x, n):
    return 1 if n == 0 else x * power(x, n - 1)


@of_integers
def recursion_on_the_host(n):
    try:
        exponent = {}["absent"]
    except KeyError:
        exponent = 3
    return power(n, exponent) if n > 0 else n


class State(enum.IntEnum):
    DEAD = 0
    ALIVE = 1


class Countdown:
    def __init__(self, left):
        self.left = left

    def __bool__(self):
        return self.left > 0

    def __eq__(self, other):
        return self.left == other.left

    def __mul__(self, other):
        return self.left * (other if isinstance(other, int) else -1)

    def __contains__(self, x):
        return x < self.left


@of_integers
def identities(n):
    state, found = State.ALIVE if n > 2 else State.DEAD, n % 2 == 0
    match found, n % 3:
        case True, 0:
            kind = 1
        case False, rest if rest > 1:
            kind = rest
        case _:
            kind = {1: 10, 4: 40}.get(n, -1)
    return state is State.ALIVE, found is not False, kind, 10 ** -abs(n) * 1.0


@of_integers
def special_methods(n):
    countdown, rounds = Countdown(n), 0
    while countdown:
        countdown.left -= 3
        rounds += 1
    return rounds, countdown != Countdown(0), 5 in Countdown(n), Countdown(2) * n


@of_integers
def searches(n):
    three = [n, 5, -n]
    three.sort(reverse=True)
    return bisect.bisect_left([0, 3, 3, 9], n), bisect.bisect(sorted(TABLE), n), three[1], n.bit_length()


class Point(NamedTuple):
    x: float
    y: float


@dataclasses.dataclass
class Walker:
    position: float
    steps: int = 0

    def __post_init__(self):
        if self.position < 0:
            self.position = -self.position

    @property
    def distance(self):
        return math.sqrt(self.position) if self.position > 1 else 0.5

    def __add__(self, other):
        return Walker(max(self.position, other.position), self.steps + other.steps)

    def advance(self, by):
        self.steps += 1
        if self.steps % 2:
            self.position += by


@of_floats
def named_tuples(x):
    p = Point(x, 0) if x > 0 else Point(1.5, x)
    while p.x < 5:
        p = p._replace(x=p.x * 2 + 1)
    return p


@of_floats
def objects(x):
    walker = Walker(x)
    while walker.position < 4:
        walker.advance(0.75)
    best = copy.copy(walker)
    if x > 1:
        best = dataclasses.replace(walker + Walker(7.0), steps=-1)
    return walker.distance, walker.steps, best.position, best.steps, best == walker


@of_floats
def newton(x):
    root, total = 1, 0
    for _ in range(100):
        better = (root + (x * x + 1) / root) / 2
        total += better
        if abs(better - root) < 1e-6:
            break
        root = better
    return root, total


@of_floats
def numbers(x):
    return (
        *(int(x * 1.5), round(x), math.floor(x), math.ceil(x), math.trunc(x), bool(x), float(int(x))),
        *(min(x, 1), max(x, -1.0, x * x - 4), abs(x), round(x / 7, 2), x.is_integer(), *divmod(x, 0.7)),
        *(math.fmod(x, 0.7), math.remainder(x, 0.5), *math.modf(x), *math.frexp(x), math.ldexp(x, 3)),
        *(math.hypot(x, 1, 2), math.dist((x, 1), (0, x)), math.log(x * x + 1, 3), math.atan2(x, 2)),
        *(
            math.erf(x),
            math.erfc(x),
            math.lgamma(x + 3.1),
            math.gamma(x + 3.1),
            math.degrees(x),
            math.pow(2, x),
        ),
        *(x**3, (x + 0.1) ** -7, x**12, x**1),
        *(math.copysign(1, x), math.isclose(x, 1), math.isnan(x), math.fsum([x, 1, x]), math.fabs(x)),
    )


@of_floats
def escapes(x):
    c, z = complex(x / 2, 0.4), 0
    for count in range(60):  # noqa: B007
        z = z * z + c
        if abs(z) > 2:
            break
    return count, cmath.exp(c), cmath.phase(c), cmath.sqrt(x)


@of_floats
def from_another_package(x):
    return colorsys.rgb_to_hsv(abs(x) / 3, 0.5, 0.25)


@pytest.mark.parametrize("function", OF_INTEGERS)
def test_integers(function):
    assert_as_python(function, INTEGERS)


@pytest.mark.parametrize("function", OF_FLOATS)
def test_floats(function):
    assert_as_python(function, FLOATS)


def test_a_python_number_takes_the_type_of_a_float_and_outgrows_an_integer():
    def totals(x, byte):
        total = count = widened = 0
        for k in range(byte):
            total += x * k / math.sqrt(k + 1)
            count += byte
            widened = widened + byte
        return total, count, widened, 0 if x > 1 else x, byte if x > 1 else 0

    results = oh.map(totals, np.float32([1, 2]), np.int8([100, 3]))
    assert [str(each.dtype) for each in results] == ["float32", "int64", "int64", "float32", "int8"]
    assert results[1].tolist() == results[2].tolist() == [10000, 9]


def test_a_condition_guards_a_load_and_a_constant_index_counts_from_the_end():
    table = oh.asarray(TABLE)
    assert oh.map(lambda i: table[i] if 0 <= i < 8 else table[-1], [-1, 2, 8]).tolist() == [6, 4, 6]
    assert oh.map(lambda i: sum(x for x in table[i:] if x > 3), [0, 5, 9]).tolist() == [24, 15, 0]
    assert oh.map(lambda i: table[i : i + 2].sum() + np.max(table[:i]), [1, 7]).tolist() == [8, 15]
    for function in (lambda i: table[i - 1], lambda i: TABLE[i - 1]):
        with pytest.raises(IndexError, match="test_control_flow"):
            oh.map(function, oh.arange(2)).tolist()


def test_for_each_reduce_and_scan_are_rewritten():
    counts = oh.zeros(2, int)

    def step(x):
        if x % 3 == 0:
            return
        x += 10
        counts[x % 2] += 1

    a = oh.arange(6)
    oh.for_each(step, a)
    assert (a.tolist(), counts.tolist()) == ([0, 11, 12, 3, 14, 15], [2, 2])
    assert oh.reduce(lambda x, y: x if abs(x) > abs(y) else y, 0, [3, -7, 5]).item() == -7
    assert oh.scan(max, 0, [3, 1, 5]).tolist() == [3, 3, 5]


def test_records_go_in_and_come_out():
    points = oh.map(lambda x: Point(x, -x), oh.arange(3.0))
    walkers = oh.map(lambda p: Walker(p.y), points)
    oh.for_each(lambda walker: walker.advance(0.5), walkers)
    assert (walkers.position.tolist(), walkers.steps.tolist()) == ([0.5, 1.5, 2.5], [1, 1, 1])


def test_the_lambda_forms_can_be_left_and_mixed_with_plain_code():
    def function(n):
        total = oh.Value(0)

        def add(k):
            nonlocal total
            total += 1
            oh.continue_if(k % 4 == 0)
            if k > 2:
                total += k
            oh.break_if(total > 30)
            oh.return_if(k == 5 + n, -total)

        if n > 0:
            oh.loop(n, 20, 2, add)
        return total

    assert oh.map(function, [0, 1, 2, 19]).tolist() == [0, 41, 37, 20]
    assert oh.map(lambda n: (oh.loop(5, lambda k: oh.return_if(k == n, k * 2)), -1)[1], [1, 7]).tolist() == [
        2,
        -1,
    ]


def test_assert_and_raise_stop_an_element():
    def function(x):
        assert x != 3, f"{x} is 3"
        if x > 5:
            raise ValueError("too large")
        return x

    assert oh.map(function, [1, 2]).tolist() == [1, 2]
    for x, message in ((3, r"\{x\} is 3"), (6, "ValueError: too large")):
        with pytest.raises(oh.Error, match=rf"{message}.*test_control_flow"):
            oh.map(function, [1, x]).tolist()


def test_print_shows_each_element(capfd):
    def function(x):
        print("traced")
        if x == 1:
            print("x {", x, f"and {x / 2:.2f}", sep="|")

    oh.for_each(function, oh.arange(3))
    oh.sync()
    assert capfd.readouterr().out == "traced\nx {|1|and 0.50\n"


def test_the_atomics():
    low, high, last, owner = (oh.full(2, 5, "int32") for _ in range(4))

    def function(i):
        oh.atomic_min(low[i % 2], i)
        oh.atomic_max(high[i % 2], i)
        return oh.atomic_exchange(last[0], i), oh.atomic_compare_exchange(owner[0], 5, i + 10) == 5

    replaced, has_won = oh.map(function, oh.arange(8, dtype="int32"))
    assert (low.tolist(), high.tolist()) == ([0, 1], [6, 7])
    assert sorted([*replaced.tolist(), last[0].item()]) == [0, 1, 2, 3, 4, 5, 5, 6, 7]
    assert_same(has_won, np.arange(8) == owner[0].item() - 10)
