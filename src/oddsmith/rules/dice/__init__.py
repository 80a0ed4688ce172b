"""Dice notation, from text to its exact distribution.

`reading.read` is the way in. `parser` makes a `tree`, and `evaluation` turns that into `Odds`.
"""
