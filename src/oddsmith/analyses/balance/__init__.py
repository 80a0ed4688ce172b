"""Find which cards or items are too strong or too weak, and what each should cost."""
