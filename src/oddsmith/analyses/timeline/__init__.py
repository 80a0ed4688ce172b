"""Follow players over time: milestones, sources and sinks, and what is wrong with the pacing."""
