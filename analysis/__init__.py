"""From answers to findings."""
