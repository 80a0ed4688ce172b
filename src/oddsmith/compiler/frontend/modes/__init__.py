"""What lowering does differently for the exact engine, for bots and for branch coverage."""
