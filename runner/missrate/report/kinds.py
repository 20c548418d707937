"""Which page draws which kind of result."""

from collections.abc import Callable

from missrate.analysis.predictors import is_chosen
from missrate.model.result import Result
from missrate.report.document import Page
from missrate.report.pages.bench_page import bench_page
from missrate.report.pages.class_page import class_page
from missrate.report.pages.compare_page import compare_page
from missrate.report.pages.leaks_page import leaks_page
from missrate.report.pages.predictors_page import predictors_page
from missrate.report.pages.run_page import run_page
from missrate.report.pages.study_page import study_page
from missrate.report.pages.sweep_page import sweep_page
from missrate.report.step.page import step_page

PAGES: dict[str, Callable[[Result], Page]] = {
    "run": run_page,
    "step": step_page,
    "sweep": sweep_page,
    "bench": bench_page,
    "leaks": leaks_page,
    "study": study_page,
    "compare": compare_page,
    "grade": class_page,
}


def page_for(result: Result) -> Page:
    if result.kind == "sweep" and not result.grid and any(map(is_chosen, result.measurements)):
        return predictors_page(result)
    return PAGES[result.kind](result)
