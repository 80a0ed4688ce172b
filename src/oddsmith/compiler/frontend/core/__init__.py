"""The builder, type inference, and values in registers and on the heap."""
