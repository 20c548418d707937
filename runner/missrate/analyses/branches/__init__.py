"""Why the costliest branches are mispredicted."""
