"""Threads, signals, child processes, importing and exit."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import on_cpu, run_script, start_script

import offhand as oh


def test_importing_loads_neither_numpy_nor_a_driver():
    script = """
        import os, sys, offhand
        threads = len(os.listdir("/proc/self/task"))
        print("numpy" in sys.modules, "libcuda" in open("/proc/self/maps").read(), threads)
    """
    assert run_script(script, OFFHAND_DEVICE="abacus") == "False False 1\n"


def test_threads_need_no_set_up():
    a = oh.arange(100)

    def work(k):
        return [oh.map(lambda x: x + k, a).sum().item() for _ in range(20)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [[4950 + 100 * k] * 20 for k in range(8)]


def test_other_threads_run_while_a_kernel_does():
    """The kernel ends only if Python runs meanwhile."""
    script = """
        import numpy, threading, time, offhand as oh
        flags = numpy.zeros(2, "int32")
        shared = oh.from_dlpack(flags)

        def answer():
            while not flags[0]:
                time.sleep(0.001)
            flags[1] = 1

        def ask(_):
            oh.atomic_add(shared[0], 1)
            oh.loop_while(lambda: oh.atomic_add(shared[1], 0) == 0, lambda: None)

        threading.Thread(target=answer).start()
        oh.for_each(ask, oh.index(1))
        print(flags)
    """
    assert run_script(script, OFFHAND_DEVICE="cpu") == "[1 1]\n"


@pytest.mark.parametrize("wait", ["a.item()", "oh.sync()"])
def test_ctrl_c_ends_a_wait_and_the_exit_does_not_resume_it(wait):
    # On a GPU, which others may share, the kernel ends by itself within seconds.
    rounds = 10**15 if on_cpu() else 3 * 10**7
    script = f"""
        import signal, offhand as oh
        signal.signal(signal.SIGINT, signal.default_int_handler)
        a = oh.ones(1)
        try:
            oh.for_each(lambda x: oh.loop({rounds}, lambda _: x.assign(oh.cos(x))), a)
            print("waiting", flush=True)
            {wait}
        except KeyboardInterrupt:
            print("interrupted")
    """
    with start_script(script) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        assert process.stdout.readline() == "waiting\n"
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        output = process.communicate()
        watchdog.cancel()
    assert (output, process.returncode) == (("interrupted\n", ""), 0)


def test_work_goes_on_after_an_interrupted_wait():
    script = """
        import ctypes, signal, offhand as oh
        from offhand import _core
        flag = oh.zeros(1, "int32")
        raised = ctypes.c_int.from_address(_core.lend(flag)[0])
        a = oh.map(lambda x: oh.loop_while(lambda: oh.atomic_add(flag[0], 0) == 0, lambda: None) or x, [1, 2])
        b = a * 10 + oh.bincount(oh.asarray([1, 1]), length=2)  # an upload and a zeroing wait their turn
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            b.tolist()
        except KeyboardInterrupt:
            b += 1
            raised.value = 1
        print(b.tolist())
    """
    assert run_script(script, OFFHAND_DEVICE="cpu") == "[11, 23]\n"


@pytest.mark.parametrize("tier", ["interpreter", "compiler"])
def test_ctrl_c_stops_an_endless_loop(tier):
    script = """
        import signal, offhand as oh
        kept = oh.arange(3) + 1
        oh.eval(kept)
        a = oh.map(lambda x: oh.loop_while(lambda: x > 0, lambda: x.assign(x | 1)) or x, kept)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            a.tolist()
        except KeyboardInterrupt:
            print((kept * 2).tolist())
        try:
            a.tolist()
        except oh.Error as error:
            print("interrupt" in str(error))
    """
    assert run_script(script, OFFHAND_DEVICE="cpu", OFFHAND_CPU_TIER=tier) == "[2, 4, 6]\nTrue\n"


UNREAD_WORK = """
import offhand as oh
oh.for_each(lambda i: oh.print("line {}", i), oh.index(1))
oh.for_each(lambda i: oh.check(i < 0, "too large"), oh.index(1))
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize(
    "start",
    [
        "worker = context.Process(target=exec, args=(work, {})); worker.start(); worker.join()",
        "pool = context.Pool(1); pool.apply(exec, (work, {})); pool.terminate()",
    ],
)
def test_a_worker_shows_what_nothing_read(method, start):
    script = f"""
        import multiprocessing, offhand
        context, work = multiprocessing.get_context({method!r}), {UNREAD_WORK!r}
        {start}
    """
    with start_script(script, OFFHAND_DEVICE="cpu") as process:
        output, errors = process.communicate(timeout=120)
    assert output == "line 0\n" and "too large" in errors


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(method):
    script = f"""
        import multiprocessing, warnings, offhand as oh
        warnings.simplefilter("ignore", DeprecationWarning)  # of fork in a process with threads
        oh.ones(1 << 22).sum().item()
        with multiprocessing.get_context({method!r}).Pool(1) as pool:
            try:
                print(pool.apply(eval, ("__import__('offhand').arange(1 << 22).sum()",)))
            except (oh.DeviceError, multiprocessing.pool.MaybeEncodingError) as error:
                print(error)
    """
    expected = str(sum(range(1 << 22))) if on_cpu() or method == "spawn" else "fork"
    assert expected in run_script(script)


def test_a_pool_reports_a_result_that_failed():
    script = """
        import multiprocessing, offhand as oh
        def work():
            return oh.arange(3)[oh.arange(4)]
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                pool.apply_async(work).get(60)
            except multiprocessing.pool.MaybeEncodingError as error:
                print(error)
    """
    assert "index 3 is out of bounds" in run_script(script)
    with pytest.raises(IndexError):
        repr(oh.arange(3)[oh.arange(4)])


def test_exit_with_live_arrays_loans_and_a_busy_daemon():
    script = """
        import numpy, threading, offhand as oh
        borrowed = oh.from_dlpack(numpy.ones(3))
        capsule = oh.ones(3).__dlpack__()
        started = threading.Event()

        def work():
            while True:
                oh.ones(10_000).sum().item()
                started.set()

        threading.Thread(target=work, daemon=True).start()
        started.wait()
    """
    assert run_script(script) == ""
