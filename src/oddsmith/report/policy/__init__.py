"""Best play as tables, sentences, charts and exports."""
