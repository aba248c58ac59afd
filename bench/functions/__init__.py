"""User functions in plain Python, beside Numba and kernels written by hand."""
