"""Draws a saved result; never measures."""
