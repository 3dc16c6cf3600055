"""Pages for running, training and re-targeting models."""
