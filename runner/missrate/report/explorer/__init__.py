"""The explorer of a sweep: what templates/scripts/sweep is given to show."""
