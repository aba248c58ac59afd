"""What cannot run on a device is an error at the user's line, and source is used only if it is the
function's."""

import importlib
import inspect
import linecache
import random
import re
import traceback

import numpy as np
import pytest
from support import run_script

import offhand as oh

LOG = []
CASES = []


def refused(advice):
    return lambda function: CASES.append((function, advice)) or function


@refused("no stack")
def recurses(n):
    return 1 if n < 2 else n * recurses(n - 1)  # here


@refused("`try` cannot run")
def catches(n):
    try:  # here
        return 1 / n
    except ZeroDivisionError:
        return 0


@refused(r"oh\.Local")
def appends(n):
    found = []
    for k in range(n):
        found.append(k)  # here
    return len(found)


@refused(r"oh\.Local")
def logs(n):
    if n > 1:
        LOG.append(1)  # here
    return n


@refused("only some of the paths")
def leaves_unset(n):
    if n > 1:
        y = 2
    return n + y  # here


@refused("no one type holds")
def mixes_types(n):
    y = None
    if n > 1:  # here
        y = (n, n)
    return y


@refused("returns a value on only some")
def falls_off(n):  # here
    if n > 1:
        return n


@refused("None on others")
def looks_for_none(n):
    found = falls_off(n)
    return 0 if found is None else 1  # here


@refused("how much of this iterator")
def resumes_an_iterator(n):
    items = iter([1, 2, 3])
    for item in items:  # here
        if item > n:
            break
    return sum(items)


@refused("would run once")
def advances_an_iterator(n):
    items = iter([1, 2, 3])
    return next(items) if n else 0  # here


@refused("use up the iterator")
def shares_an_iterator(n):
    items, total = iter([1, 2]), 0
    for _ in range(n):
        total += sum(items)  # here
    return total


@refused("whether this `:=` runs")
def assigns_in_any(n):
    any((last := k) >= n for k in range(4))  # here
    return last


@refused("cannot become a list")
def lists_a_range(n):
    return list(range(n))[-1]  # here


@refused(r"oh\.random")
def draws_in_a_loop(n):
    while n < 9:
        n += random.randint(1, 2)  # here
    return n


@pytest.mark.parametrize(("function", "advice"), CASES)
def test_the_error_names_the_line(function, advice):
    lines, first = inspect.getsourcelines(function)
    line = first + next(at for at, text in enumerate(lines) if "# here" in text)
    with pytest.raises(oh.Error, match=advice) as raised:
        oh.map(function, oh.arange(4))
    assert re.search(rf"test_refusals\.py:{line}\b", str(raised.value))
    assert not LOG and oh.map(lambda x: x or 5, oh.arange(2)).tolist() == [5, 1]


class Tally:
    hits = 0

    def __init__(self):
        self.count, self.array = 0, np.zeros(2)

    def counts(self, n):
        if n > 1:
            self.count += 1
        return n

    def counts_in_a_loop(self, n):
        for _ in range(n):
            self.count += 1
        return n

    def counts_in_its_class(self, n):
        if n > 1:
            Tally.hits += 1
        return n

    def counts_in_an_array(self, n):
        if n > 1:
            self.array[0] += 1
        return n

    def starts_afresh(self, n):
        self.count = 0
        for k in range(n):
            self.count += k
        return self.count


@pytest.mark.parametrize("name", ["counts", "counts_in_a_loop", "counts_in_its_class", "counts_in_an_array"])
def test_what_would_outlive_an_element_is_refused(name):
    with pytest.raises(oh.Error, match="would change once"):
        oh.map(getattr(Tally(), name), oh.arange(4))


def test_an_attribute_that_each_element_sets_is_a_variable():
    assert oh.map(Tally().starts_afresh, oh.arange(5)).tolist() == [0, 0, 1, 3, 6]


def test_a_variable_that_only_a_loop_sets_faults_if_it_had_no_round():
    def last(n):
        for k in range(n):
            square = k * k
        return square

    assert oh.map(last, [1, 4]).tolist() == [0, 9]
    with pytest.raises(oh.Error, match="had no round"):
        oh.map(last, [1, 0]).tolist()


def test_a_traceback_shows_the_source():
    def function(x):
        for _ in range(x):
            if x > 1:
                x = x + {}["key"]
        return x

    with pytest.raises(KeyError) as raised:
        oh.map(function, oh.arange(3))
    assert traceback.extract_tb(raised.tb)[-1].line == 'x = x + {}["key"]'


def test_a_file_that_was_edited_is_not_believed(tmp_path, monkeypatch):
    source = "def first(x):\n    return 1 if x else 2\n\ndef second(x):\n    return 3 if x else 4\n"
    (path := tmp_path / "edited.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("edited")
    path.write_text("# moved\n" + source.replace("3 if", "30 if"))
    assert oh.map(module.first, [0, 1]).tolist() == [2, 1]
    with pytest.raises(TypeError, match="no source"):
        oh.map(module.second, [0, 1])


def test_a_notebook_cell_and_lambdas_that_share_a_line():
    source = "pair = lambda x: 1 if x else 2, lambda x: 3 if x else 4\n"
    linecache.cache["<cell 1>"] = len(source), None, [source], "<cell 1>"
    exec(compile(source, "<cell 1>", "exec"), scope := {})
    assert [oh.map(each, [0, 1]).tolist() for each in scope["pair"]] == [[2, 1], [4, 3]]


def test_a_timed_cell_and_a_command_line():
    source = "def sign(x):\n    return 1 if x else 2\n"
    history = ["", f"get_ipython().run_cell_magic('time', '', {source!r})"]
    exec(compile(source, "<timed exec>", "exec"), scope := {"_ih": history})
    assert oh.map(scope["sign"], [0, 1]).tolist() == [2, 1]
    assert run_script(f"{source}import offhand as oh; print(oh.map(sign, [0, 1]).tolist())") == "[2, 1]\n"
