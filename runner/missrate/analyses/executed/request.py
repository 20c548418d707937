"""Asks how often each instruction runs."""

from missrate.analyses.base import Analysis


class Executed(Analysis):
    name = "executed"
