"""The typed intermediate representation (IR), and the analyses and passes over it."""
