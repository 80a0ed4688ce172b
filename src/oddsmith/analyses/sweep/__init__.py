"""Measure a model at every combination of several values."""
