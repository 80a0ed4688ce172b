"""Count how often a model passes a limit."""
