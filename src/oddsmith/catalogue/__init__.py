"""What a folder holds: the examples, and what a model's file says of itself."""
