"""The algorithms of `phase`: finds critical points, where a model's behaviour changes in kind.

`search.py` drives it. `scanning.py` finds the windows where the system's size matters, and
`scaling.py` locates a critical point in each by finite-size scaling.
"""
