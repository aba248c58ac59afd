"""A trace is used again only where no program can tell."""

import dataclasses
import functools
import math
import random
import sys
import types

import numpy as np
import pytest

import offhand as oh
from offhand._plain import attempts

SCALE = 1
X = [1.0]


@pytest.fixture
def traces(monkeypatch):
    made, run = [], attempts.run
    monkeypatch.setattr(attempts, "run", lambda *given: made.append(1) or run(*given))
    return made


def first(function, *arguments):
    return oh.map(function, X, *arguments)[0].item()


def test_a_new_closure_over_other_arrays_is_not_traced_again(traces):
    def step(table, counts):
        def visit(i):
            if table[i] > math.sqrt(2):
                counts[0] += 1

        oh.for_each(visit, oh.index(len(table)))
        return counts[0].item()

    assert [step(oh.arange(5) + k, oh.zeros(1, int)) for k in range(3)] == [3, 4, 5] and len(traces) == 1
    assert step(oh.arange(6.0), oh.zeros(1, int)) == 4 and len(traces) == 2


def test_a_kept_trace_holds_no_array():
    def peak():
        table = oh.arange(100_000) + 1
        oh.eval(table)
        return first(lambda x: table[5])

    before = oh.stats().bytes_in_use
    assert (peak(), oh.stats().bytes_in_use) == (6, before)


def test_which_arrays_are_the_same_and_which_can_be_written():
    def shifted(source, target):
        def visit(i):
            target[i] = 5
            target[i] += source[i]

        oh.for_each(visit, oh.index(1))
        return target[0].item()

    same = oh.ones(1)
    assert [shifted(same, same), shifted(oh.ones(1), oh.ones(1))] == [10, 6]
    with pytest.raises(oh.Error):
        shifted(same, oh.broadcast_to(oh.ones(()), (1,)))


class Model:
    offset = 0

    def __init__(self):
        self.weights, self.lock = [1, 2], object()

    @property
    def total(self):
        return sum(self.weights) + self.offset + SCALE

    def __call__(self, x):
        return x * self.total


@dataclasses.dataclass
class Options:
    gain: float = 1


def test_every_capture_is_current(monkeypatch, traces):
    model, options, host, zero = Model(), Options(), np.ones(2), 0.0
    module = types.ModuleType("settings")
    module.step = 1

    def helper(x, by=1):
        return x * by

    def function(x, factor):
        return helper(model(x)) * options.gain * host[1] * module.step * factor * math.copysign(1, zero)

    seen = [first(function, 1), first(function, 1)]
    assert len(traces) == 1
    for change in (
        lambda: model.weights.append(1),
        lambda: monkeypatch.setattr(Model, "offset", 1),
        lambda: monkeypatch.setattr(sys.modules[__name__], "SCALE", 2),
        lambda: setattr(options, "gain", 2),
        lambda: host.fill(3),
        lambda: setattr(module, "step", 5),
        lambda: setattr(helper, "__defaults__", (2,)),
    ):
        change()
        seen.append(first(function, 1))
    zero = -0.0
    assert [*seen, first(function, 1), first(function, 2)] == [4, 4, 5, 6, 7, 14, 42, 210, 420, -420, -840]


def test_sets_caches_and_default_factories_are_current():
    chosen, scale = {1}, [1]
    cached = functools.cache(lambda: scale[0])

    @dataclasses.dataclass
    class Made:
        by: int = dataclasses.field(default_factory=lambda: scale[0])

    functions = lambda x: x * len(chosen), lambda x: x * cached(), lambda x: x * Made().by
    assert list(map(first, functions)) == [1, 1, 1]
    chosen.add(2)
    scale[0] = 2
    cached.cache_clear()
    assert list(map(first, functions)) == [2, 2, 2]


def test_objects_that_cannot_be_looked_into_can_be_captured():
    class Settings(dict):
        __getattr__ = dict.__getitem__

    settings, polynomial = Settings(k=2), np.poly1d([3.0, 1])
    assert first(lambda x: x * settings.k) * first(lambda x: x * polynomial.coeffs[0]) == 6


def test_a_number_counts_with_its_type():
    assert [oh.map(lambda x, k: k, X, k).dtype.kind for k in (1, 1.0, True, np.int8(1))] == list("ifbi")


def test_what_acts_on_the_host_runs_on_every_call(capsys):
    log, count, numbers = [], [0], iter(range(9))

    def counting(x):
        count[0] += 1
        return x + count[0]

    def importing(x):
        import random

        return x + random.random()

    drawing = lambda x: x + random.random(), lambda x: x + np.random.rand(), lambda x: x + next(numbers)
    for function in (counting, importing, *drawing):
        assert len({first(function) for _ in range(3)}) == 3
    for _ in range(3):
        first(lambda x: log.append(1) or x)
        first(lambda x: print(end="traced") or x)
    assert (len(log), capsys.readouterr().out) == (3, "traced" * 3)
