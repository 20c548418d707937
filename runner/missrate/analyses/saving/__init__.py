"""--save-trace: the run's accesses or branches, in a file."""
