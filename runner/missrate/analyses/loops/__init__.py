"""Tries a nest of loops in other orders, and in tiles."""
