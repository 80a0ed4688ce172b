"""Turns a whole simulation script into a model: a function that plays one trial."""
