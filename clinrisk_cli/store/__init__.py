"""What stays on disk: the run directory, the saved model and the cache."""
