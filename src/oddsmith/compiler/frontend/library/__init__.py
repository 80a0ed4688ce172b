"""Which library functions and objects the runtime stands in for. These tables emit no code."""
