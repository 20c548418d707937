"""Whole commands as functions: they measure and write reports, and print nothing."""
