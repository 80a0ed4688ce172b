"""Finds what a game with hands keeps from its players, by a taint analysis of its source.

It follows each card, roll and secret pick from where it arises, over the abstract values of
`heap.py`. The interpreter is built in layers: `flow`, `statements`, `expressions`, `loaded`,
`places`, `passing`, `library` and `calls`. `entry.py` runs it, and gives a `Secrets`, by which
`rewriting.py` adds the calls that tell the seats what they see.

It reads the source, and not the IR, where `ace in hand` is a branch like any other.
"""
