"""Turns a request into measurements."""
