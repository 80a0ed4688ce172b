"""A designer's model: running its file and binding its parameters. `engines/load.py` starts it."""
