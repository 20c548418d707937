"""Marks go back to people and to course platforms."""
