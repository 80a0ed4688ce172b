"""Functions whose IR the compiler writes itself, as it depends on types known while compiling."""
