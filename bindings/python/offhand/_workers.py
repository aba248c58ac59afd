"""A worker of `multiprocessing` ends without running exit handlers, and a pool ends it with SIGTERM."""

from __future__ import annotations

import os
import sys

from . import _core


def _report_at_end(*_: object) -> None:
    sys.modules["multiprocessing.util"].Finalize(None, _core.prepare_to_end, exitpriority=-100)
    _core.report_when_terminated()


def _after_fork() -> None:
    # A worker drops the finalizers that it inherited, and then runs these.
    if util := sys.modules.get("multiprocessing.util"):
        util.register_after_fork(_report_at_end, _report_at_end)


def watch() -> None:
    os.register_at_fork(after_in_child=_after_fork)
    if "multiprocessing.util" not in sys.modules:
        return
    process = sys.modules["multiprocessing.process"]
    if process.parent_process() is not None or hasattr(process.current_process(), "_inheriting"):
        _report_at_end()
