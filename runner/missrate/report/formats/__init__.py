"""Turns a page or a result into HTML, text, charts and CSV."""
