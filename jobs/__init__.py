"""Background work: state, progress, retry and recovery."""
