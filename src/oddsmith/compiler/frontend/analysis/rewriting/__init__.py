"""Rewrites a model's functions into forms that the exact engine solves with fewer states.

The syntax does not show types or effects. So each rewrite leaves assumptions in the code, which
lowering checks. One that fails is named by its site, and the model is lowered again without it.
"""
