"""Where a model's results may differ from those that it gives under plain Python.

Both engines report the lines that read a set's order or use a seed. Most of those are harmless, so
the source of each is then read, to find the ones that deserve a warning.
"""
