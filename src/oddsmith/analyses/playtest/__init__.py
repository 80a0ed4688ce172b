"""Have bots play a game many times, and find its flaws."""
