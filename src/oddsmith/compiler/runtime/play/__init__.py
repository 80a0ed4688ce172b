"""The bots, which are compiled into the game that they play.

Start at `turns`, which runs each decision. `search` is the tree search, and `policy` and `learning`
are the learned bot. Their state is in raw memory, since the arena is reset for each pass.
"""
