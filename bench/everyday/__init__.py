"""Everyday programs, written once as a NumPy user would, beside CuPy, NumPy, JAX and torch.compile."""
