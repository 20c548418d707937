"""Assignments in which students hand in a branch predictor."""
