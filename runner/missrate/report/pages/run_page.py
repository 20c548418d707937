"""The page of `profile run`."""

from missrate.analysis import labels
from missrate.model.result import Result
from missrate.report.document import Page
from missrate.report.sections import one_run
from missrate.report.sections.method import describe_machine, method_section


def run_page(result: Result) -> Page:
    first, *others = result.measurements
    if others:
        from missrate.report.pages.runs_page import runs_page

        return runs_page(result)
    sections = [*one_run.sections(first, result.sources), method_section(result)]
    return Page(labels.describe(first), describe_machine(first), sections, result.notes)
