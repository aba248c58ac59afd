"""Introduces the package to the compiled module. It opens no device."""

import os
import sys
import threading

from . import _core, _dtypes, _errors, _making, _rows, _temporaries, _updates, _workers
from ._array import Array
from ._values import Value

# Where NVIDIA's wheels put NVRTC and cuBLAS, for CUDA 13 and for CUDA 12.
_NVIDIA_FOLDERS = ("cu13", "cuda_nvrtc", "cublas")


def _offer_nvidia_wheels() -> None:
    for root in sys.path:
        if not (root and os.path.isdir(nvidia := os.path.join(root, "nvidia"))):
            continue
        for name in _NVIDIA_FOLDERS:
            _core.add_library_folder(os.fsencode(os.path.abspath(os.path.join(nvidia, name, "lib"))))


def start() -> None:
    hooks = {
        "coerce": _making.coerce,
        "compare": _making.compare_with_other,
        "rebinds_scalar": _updates.rebinds_scalar,
        "refuse_write": _temporaries.refuse_write,
        "write_row": _rows.write,
        "refresh_row": _rows.refresh,
    }
    _core.adopt_package(Array, Value, _dtypes.ALL, _errors, hooks)
    _workers.watch()
    _core.set_main_thread(threading.main_thread().ident or 0)
    os.register_at_fork(after_in_child=lambda: _core.set_main_thread(threading.get_ident()))
    _offer_nvidia_wheels()
