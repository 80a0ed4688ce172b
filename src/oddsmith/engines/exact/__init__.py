"""The exact engine: odds and best play, from the graph of all the states a model can reach.

`explorer` builds the graph, `goals` fixes the choices, `flow` finds how often each state is
visited, and `measuring` turns the visits into metrics. `solver` runs those steps, and docs/exact-
engine.md gives the method.
"""
