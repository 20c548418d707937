"""Rates, statistics and findings; no I/O."""
