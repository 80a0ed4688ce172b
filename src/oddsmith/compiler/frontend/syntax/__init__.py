"""Lowers each kind of statement and expression, by way of `operations`."""
