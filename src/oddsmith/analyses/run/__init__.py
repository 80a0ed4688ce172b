"""Run a model many times, and measure what it returns."""
