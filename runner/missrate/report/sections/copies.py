"""Submissions that are much alike, side by side."""

from missrate.model.grades import Grading
from missrate.report.document import Section


def section(grading: Grading) -> Section:
    return Section("Much alike", [])
