"""Say what changed between two versions of a model, by more than noise."""
