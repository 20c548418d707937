"""Assignments, submissions, scoring and course platforms."""
