"""The page of a `profile run` that has one measurement."""

from missrate.analysis import labels
from missrate.model.result import Result
from missrate.report.document import Page
from missrate.report.sections import one_run
from missrate.report.sections.method import describe_machine, method_section


def run_page(result: Result) -> Page:
    (run,) = result.measurements
    sections = [*one_run.sections(run, result.sources), method_section(result)]
    return Page(labels.describe(run), describe_machine(run), sections, result.notes)
