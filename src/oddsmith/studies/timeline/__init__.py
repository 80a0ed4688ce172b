"""Follows many players' logs over time: quantities, milestones, sources and sinks, and findings.

A short pilot shows what the fields mean and sets the clock. Every player's log is then folded into
running summaries, so memory does not depend on how many there are.
"""
