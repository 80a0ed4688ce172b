"""Give the exact odds of rolls in dice notation, side by side."""
