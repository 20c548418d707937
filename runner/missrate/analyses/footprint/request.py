"""Asks which bytes the counted code touches."""

from missrate.analyses.base import Analysis


class Footprint(Analysis):
    name = "footprint"
    needs_data = True
