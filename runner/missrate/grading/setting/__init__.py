"""An assignment: its file, the task that it sets, and exporting it."""
