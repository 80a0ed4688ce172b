"""NumPy's scalars, and its arrays of one and two dimensions.

The CPython engine runs NumPy itself, so these must match it bit for bit.
"""
