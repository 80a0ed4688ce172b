"""Metrics as table rows, sentences and charts."""
