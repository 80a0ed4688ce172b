"""Turns a whole simulation script into a model: a function that plays one trial.

This is a source-to-source compiler on Python's syntax tree, entered at `models.model_of`. A *pass*
is one iteration of the script's loop, which becomes the trial. A *tally* is an accumulator that
passes add to, which becomes a metric. A *place* is a variable, or an attribute of any object. The
*set-up* is the code that runs before the loop. docs/architecture.md lists the steps.
"""
