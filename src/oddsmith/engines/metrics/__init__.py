"""What the engines give back: metrics and their intervals."""
