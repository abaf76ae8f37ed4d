"""Long runs over many files: executors, progress and resuming."""
