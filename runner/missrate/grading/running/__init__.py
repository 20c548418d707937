"""Runs the cases, and holds each run against the answers and the rules."""
