"""This computer: programs, files and probes."""
