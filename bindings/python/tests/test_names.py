"""A name in a user function means what it does in Python, or the call is refused."""

import functools
from collections import Counter
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from support import assert_same

import offhand as oh

X, Y = [-2.0, 3.0, 1.0, -4.0], [5.0, 0.5, 1.0, -8.0]


def larger(x, y):
    best = x

    def take():
        nonlocal best
        best = y

    oh.when(y > x, take)
    return best


def zeroed(x, y):
    def clear():
        nonlocal y
        y = 0.0

    oh.when(x < 0, clear)
    return y


def ordered(x, y):
    def swap():
        nonlocal x, y
        x, y = y, x

    oh.when(y < x, swap)
    return x * 100 + y


def signed(x, y):
    sign = 1

    def flip():
        nonlocal sign
        sign = -1

    oh.when(x < 0, flip)
    return sign * y


def in_a_list(x, y):
    pair = [x, y]

    def grow():
        pair[0] += pair[1]

    oh.when(x > 0, grow)
    return pair[0]


def in_an_object(x, y):
    state = SimpleNamespace(best=x)
    oh.when(y > x, lambda: setattr(state, "best", y), lambda: setattr(state, "best", state.best * 2))
    return state.best


def nested(x, y):
    def outer():
        def inner():
            nonlocal x
            x = x * y

        oh.when(y > 0, inner)

    oh.when(x < 2, outer)
    return x


def old_value(x, y):
    old = x
    x += 1
    return old * 10 + x


def alias_in_a_branch(x, y):
    old = x

    def grow():
        nonlocal x
        x += y

    oh.when(y > 0, grow)
    return old * 10 + x


def helper_returns(x, y):
    def doubled(z):
        z *= 2
        return z

    return doubled(x) + x + y


def scratch_parameter(x, y):
    def scaled(z, factor):
        factor += 1
        z = z * factor
        return z

    return scaled(x, y) - y


@dataclass(frozen=True)
class Vector:
    x: object
    y: object

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)


class Hit:
    distance = 9.0


def records(x, y):
    first = best = Vector(x, y)

    def take():
        nonlocal best
        best = best + Vector(1, y)

    oh.when(y > x, take)
    chosen = oh.when(x > 0, lambda: first, lambda: best + best)
    return best.x + 10 * best.y + 100 * first.x + 1000 * chosen.y


def defaults(x, y):
    hit, counts = Hit(), Counter()

    def note():
        hit.distance = y
        counts["hits"] += 1

    oh.when(x > 0, note)
    return hit.distance + 100 * counts["hits"]


def bound_method(x, y):
    pair = [x, y]
    oh.when(x > 0, pair.reverse)
    return pair[0]


@pytest.mark.parametrize(
    "function",
    [
        larger, zeroed, ordered, signed, in_a_list, in_an_object, nested, old_value, alias_in_a_branch,
        helper_returns, scratch_parameter, records, defaults, bound_method,
    ],
)  # fmt: skip
def test_a_function_gives_what_it_gives_on_numbers(function):
    assert oh.map(function, X, Y).tolist() == list(map(function, X, Y))


def test_a_loop_carries_what_it_rebinds():
    def fibonacci(n):
        low, high = oh.Value(0), oh.Value(1)
        first = low

        def advance(_):
            nonlocal low, high
            low, high = high, low + high

        oh.loop(n, advance)
        return low + first

    assert oh.map(fibonacci, oh.arange(8)).tolist() == [0, 1, 1, 2, 3, 5, 8, 13]


def march(x, reads_start=False):
    start = position = Vector(x, x * 2)
    ray = SimpleNamespace(step=Vector(x, oh.Value(1)))

    def advance():
        nonlocal position
        position = position + ray.step
        ray.step = ray.step + Vector(1, 0)

    oh.loop(3, (lambda: advance() or start) if reads_start else advance)
    return position.x, position.y, start.x


def test_a_loop_carries_a_record():
    assert [each.item() for each in oh.map(march, [5])] == [23, 13, 5]
    with pytest.raises(oh.Error, match="deepcopy"):
        oh.map(lambda x: march(x, reads_start=True), [5])


@pytest.mark.parametrize("control", [lambda x, body: oh.loop(3, body), lambda x, body: oh.when(x > 0, body)])
def test_a_start_as_none_is_refused(control):
    def function(x):
        best = None

        def body():
            nonlocal best
            best = x if best is None else oh.minimum(best, x)

        control(x, body)
        return best is None

    with pytest.raises(oh.Error, match="`best` is None"):
        oh.map(function, [1])


def test_a_while_loop_tests_the_rebound_name():
    def halvings(n):
        start, steps = n, oh.Value(0)

        def halve():
            nonlocal n, steps
            n = n // 2
            steps += 1

        oh.loop_while(lambda: n > 0, halve)
        return steps * 100 + start

    assert oh.map(halvings, [0, 1, 9]).tolist() == [0, 101, 409]


def test_a_dispatch_merges_what_each_function_rebinds():
    def function(which):
        result = 7

        def setter(number):
            def run():
                nonlocal result
                result = number

            return run

        oh.dispatch(which, [setter(1), lambda: None, setter(which * 10)])
        return result

    assert oh.map(function, oh.arange(3)).tolist() == [1, 7, 20]


def test_assign_changes_a_value_under_every_name():
    def function(x):
        other = x
        oh.loop(3, lambda _: x.assign(x * 2))
        return other

    assert oh.map(function, [1, 2]).tolist() == [8, 16]


CALLS = 0


def count_in_a_global(control, x):
    def body(*_):
        global CALLS
        CALLS += 1

    control(x, body)
    return x + CALLS


def count_in_an_array(control, x, size=1000):
    count = np.zeros(size)

    def body(*_):
        count[0] += 1

    control(x, body)
    return x + count[0]


def count_in_a_class(control, x):
    def body(*_):
        Hit.distance += 1

    control(x, body)
    return x + Hit.distance


def count_by_appending(control, x):
    seen = []
    control(x, lambda *_: seen.append(1))
    return x + len(seen)


def count_in_a_number(control, x, start=0):
    count = start

    def body(*_):
        nonlocal count
        count += 1

    control(x, body)
    return count


def count_in_a_list(control, x):
    count = [0]

    def body(*_):
        count[0] += 1

    control(x, body)
    return count[0]


LOOPS = [lambda x, body: oh.loop(3, body), lambda x, body: oh.loop_while(lambda: x < 0, body)]
BRANCHES = [lambda x, body: oh.when(x > 0, body), lambda x, body: oh.dispatch(x, [lambda: None, body, body])]
ON_THE_HOST = [count_in_a_global, count_in_an_array, count_in_a_class, count_by_appending]
IN_NUMBERS = [count_in_a_number, functools.partial(count_in_a_number, start=np.float32(0)), count_in_a_list]


@pytest.mark.parametrize(
    ("count", "control"),
    [(count, loop) for count in ON_THE_HOST + IN_NUMBERS for loop in LOOPS]
    + [(count, branch) for count in ON_THE_HOST for branch in BRANCHES],
)
def test_a_count_that_would_change_once_is_refused(count, control):
    with pytest.raises(oh.Error, match=r"would change once.*oh\.Value"):
        oh.map(lambda x: count(control, x), oh.arange(3))


def test_a_count_in_a_small_array_is_kept_for_each_element():
    counted = [
        oh.map(lambda x, f=f: count_in_an_array(f, x, 1), oh.arange(3)).tolist() for f in LOOPS + BRANCHES
    ]
    assert counted == [[3, 4, 5], [0, 1, 2], [0, 2, 3], [0, 2, 3]]


@pytest.mark.parametrize("count", IN_NUMBERS)
@pytest.mark.parametrize("control", BRANCHES)
def test_a_number_changes_only_where_its_branch_runs(count, control):
    assert oh.map(lambda x: count(control, x), oh.arange(3)).tolist() == [0, 1, 1]


def test_a_log_from_outside_may_grow_while_tracing():
    log = []
    assert oh.map(lambda x: oh.loop(2, lambda _: log.append("traced")) or x, [1]).tolist() == [1]
    assert log == ["traced"]


def test_for_each_writes_updates_and_not_rebindings():
    def step(x, v):
        v = v + 0.5
        x += v

    def remembers(x, previous):
        old = x
        x *= 2
        previous.assign(old)

    x, v = oh.zeros(2), oh.ones(2)
    oh.for_each(step, x, v)
    assert (x.tolist(), v.tolist()) == ([1.5, 1.5], [1, 1])
    oh.for_each(remembers, x, v)
    assert (x.tolist(), v.tolist()) == ([3, 3], [1.5, 1.5])


def test_for_each_writes_an_update_in_a_loop_or_a_branch():
    def function(x):
        def grow(*_):
            nonlocal x
            x += 1

        oh.loop(3, grow)
        oh.when(x > 3, grow)

    a = oh.arange(3)
    oh.for_each(function, a)
    assert a.tolist() == [3, 5, 6]


def rebinds_in_vain(x, v):
    x += v
    v = v + 0.5


def rebinds_in_a_branch(x, v):
    def clear():
        nonlocal v
        v = 0.0

    x += 1
    oh.when(x > 0, clear)


def updates_in_a_helper(x, v):
    def grow(z):
        z += 1

    grow(v)
    x += v


def updates_through_a_loop(x, v):
    for each in (x, v):
        each += 1


@pytest.mark.parametrize(
    "function", [rebinds_in_vain, rebinds_in_a_branch, updates_in_a_helper, updates_through_a_loop]
)
def test_a_new_value_that_nothing_uses_is_refused(function):
    x, v = oh.zeros(2), oh.ones(2)
    with pytest.raises(oh.Error, match=r"never used.*assign"):
        oh.for_each(function, x, v)
    assert (x.tolist(), v.tolist()) == ([0, 0], [1, 1])


def test_a_named_place_stores():
    table = oh.arange(4)

    def function(i):
        place = table.at(i)
        place += 5
        place *= 2

    oh.for_each(function, oh.index(4))
    assert table.tolist() == [10, 12, 14, 16]


def test_for_each_on_a_selection_is_refused_and_on_a_view_writes():
    def grow(x):
        x += 1

    a = oh.arange(-1, 3)
    with pytest.raises(oh.Error, match="lost"):
        oh.for_each(grow, a[a > 0])
    with pytest.raises(oh.Error, match="lost"):
        oh.for_each(grow, a * 2)
    oh.for_each(grow, a[2:])
    named = a[a > 0]
    oh.for_each(grow, named)
    assert (a.tolist(), named.tolist()) == ([-1, 0, 2, 3], [3, 4])


def add_in_place(h, k, x):
    h[k] += x


def add_and_store(h, k, x):
    h[k] = h[k] + x


def subtract_through_a_name(h, k, x):
    old = h[k]
    h[k] = old - x


def keep_the_largest(h, k, x):
    h[k] = np.maximum(h[k], x)


def set_bits(h, k, x):
    h[k] |= x


@pytest.mark.parametrize(
    "update", [add_in_place, add_and_store, subtract_through_a_name, keep_the_largest, set_bits]
)
def test_colliding_updates_all_count(update):
    keys, amounts = np.arange(1000) % 2, np.arange(1000, dtype="int32")
    ours, expected = oh.zeros(2, "int32"), np.zeros(2, "int32")
    oh.for_each(functools.partial(update, ours), oh.asarray(keys), oh.asarray(amounts))
    for key, amount in zip(keys, amounts, strict=True):
        update(expected, key, amount)
    assert_same(ours, expected)


@pytest.mark.parametrize(
    "statement",
    [
        lambda a: oh.map(lambda x: (s := oh.Value(0)).assign(s + 0.5 * x) or s, a),
        lambda a: oh.for_each(lambda i: oh.atomic_add(a[i], 0.7), oh.index(3)),
        lambda a: oh.for_each(lambda i: a.at(i).assign(i / 2), oh.index(3)),
        lambda a: oh.for_each(lambda x: x.assign(x / 2), a),
        lambda a: oh.scatter_add(a, oh.asarray([0]), 0.7),
        lambda a: oh.reduce(lambda x, y: (x + y) / 2, 0, a),
    ],
)
def test_a_fraction_is_not_dropped_unasked(statement):
    a = oh.arange(3)
    with pytest.raises(TypeError, match="fraction"):
        statement(a)
    assert a.tolist() == [0, 1, 2]


def test_an_unused_argument_of_print_is_refused():
    with pytest.raises(oh.Error, match="argument 1 is unused"):
        oh.for_each(lambda i: oh.print("i = %d", i), oh.index(2))
    with pytest.raises(oh.Error, match="argument 1 is unused"):
        oh.print("i = %d", 3)
