"""Loading a designer's model, and binding its parameters."""
