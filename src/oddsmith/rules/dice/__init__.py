"""Dice notation, from text to its exact distribution.

`reading.read` is the way in. `phrases` and `anydice` rewrite other spellings, `parser` makes a
`tree`, and `evaluation` turns that into `Odds`.
"""
