"""NumPy's scalars and one-dimensional arrays. CPython runs NumPy itself, and these match it."""
