"""The algorithms of `playtest`: bots play many games, and statistical tests look for design flaws.

`study.py` drives it. Most other modules measure one aspect of the games and return claims, which
are hypothesis tests. `evidence.py` decides which claims become findings.
"""
