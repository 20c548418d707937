"""Draws a page as one self-contained HTML file."""

import base64
from collections.abc import Mapping
from functools import cache

import jinja2

from missrate.host.resources import DATA
from missrate.report.document import Cell, Page
from missrate.report.formats.highlight import listing_rows


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(DATA / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["as_cell"] = lambda cell: Cell(cell) if isinstance(cell, str) else cell
    environment.filters["listing_rows"] = listing_rows
    return environment.get_template("page.html")


def render(page: Page, svg_by_chart: Mapping[int, bytes]) -> str:
    """`svg_by_chart` is keyed by each chart's id(). As images, the charts can run no script."""

    def image(chart: object) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(svg_by_chart[id(chart)]).decode()

    return _template().render(page=page, image=image)
