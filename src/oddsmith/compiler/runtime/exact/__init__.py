"""The parts of the runtime that are swapped in when a model is solved exactly, not sampled."""
