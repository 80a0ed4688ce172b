"""Analyses of Python source and classes that emit no code."""
