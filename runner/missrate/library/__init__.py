"""Whole commands as functions: they measure and write reports, and print nothing.

A command's module has the function that Python calls, and `carry_out`, which that function and the
command line share. Both hand it a `Call`.
"""
