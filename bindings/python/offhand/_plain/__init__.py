"""Plain Python in a user function: its control flow is rewritten into calls, which trace it."""
