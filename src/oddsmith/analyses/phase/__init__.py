"""Find where a model's behaviour changes in kind, over one or two parameters."""
