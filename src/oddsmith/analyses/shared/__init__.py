"""What every analysis is built from: its options, its job and its result."""
