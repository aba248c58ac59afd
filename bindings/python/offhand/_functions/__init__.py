"""User functions: their values, their control flow, and the analysis of what a body rebinds."""
