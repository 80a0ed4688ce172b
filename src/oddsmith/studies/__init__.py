"""The algorithms that run one model many times: sweep, tune, phase and playtest.

A point is one setting of the parameters. The first three measure theirs with `points.Evaluator`.
"""
