"""The algorithms of `tune`: a noisy search for the parameters at which metrics reach their targets.

`search.py` drives it, with `lines.py` for one parameter and `multivariate.py` for several.
"""
