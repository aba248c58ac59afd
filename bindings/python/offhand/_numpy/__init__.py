"""NumPy's spellings of the registry's operations, and the dispatch of NumPy's own functions."""
