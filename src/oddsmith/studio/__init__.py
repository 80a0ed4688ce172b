"""A local page for designers who would rather not type commands."""
