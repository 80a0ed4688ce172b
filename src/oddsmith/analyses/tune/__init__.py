"""Find the parameters at which a model reaches your targets."""
