"""Recorders make the stream of what a program did, and simulators read it."""
