"""Python's containers and library, written in the subset that compiles, on top of `primitives`.

This code is compiled into each model, and CPython does not run it unless a function says so. It is
specialised to its arguments' types, so `isinstance` and `has_method` cost nothing, and a loop over
a tuple in registers is unrolled. A `while` with an index often stands where a `for` would be usual,
as a `for` holds a safepoint, at which the collector may move objects.
"""
