"""A run that was cut short shows its report before its error."""

import contextlib
from collections.abc import Callable, Iterator

from missrate.cli import output
from missrate.cli.options import Options
from missrate.library.report import Report
from missrate.model.partial import PartialError


@contextlib.contextmanager
def shown(given: Options, show: Callable[[Report, Options], None] = output.show) -> Iterator[None]:
    try:
        yield
    except PartialError as error:
        show(error.report, given)
        raise
