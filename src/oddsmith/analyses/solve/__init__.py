"""Work out a model's odds exactly, and its best play."""
