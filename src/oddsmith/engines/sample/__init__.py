"""Monte Carlo sampling: many trials on either engine, and their statistics.

`sampler.sample` is the way in. "The path of one run" in docs/architecture.md follows it.
"""
