"""Finds submissions that are much alike. That is a flag for the instructor, never a score."""
