"""Small arrays: vectors and matrices of Values, inside a user function."""
