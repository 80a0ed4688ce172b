"""Python's operations on typed values: operators, attributes, subscripts and iteration."""
