"""Compiles a model's Python source to a typed IR, and that to machine code by way of LLVM.

`native.py` builds a model for sampling, `branching.py` for the exact engine, and `kernels.py`
builds the engines' own loops. `contract.py` holds the types that cross to the engines.
"""
