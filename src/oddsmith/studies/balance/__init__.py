"""Finds what each of a game's items is worth, by playing the same games with and without it.

`items.py` finds the items, `pairs.py` plays the games, `worths.py` measures, `peers.py` judges, and
`pricing.py` tries other costs. docs/methods.md gives the reasons.
"""
