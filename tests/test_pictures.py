"""Charts inside a page, as a browser shows them."""

from dataclasses import replace
from pathlib import Path

import pytest

from missrate.report.charts.description import describe
from missrate.report.document import Band, ByteMap, Chart, Page, Section, Series
from missrate.report.formats import html

MARKUP = '</text></svg><script>alert("x")</script>'
SERIES = [
    Series("first", [0, 1, 2], [5, 1_500_000, 20]),
    Series(MARKUP, [0, 1, 2], [300_000, 7, 900_000]),
    Series("third", [0, 1, 2], [100_000, 200_000, 400_000]),
]
LINES = Chart(MARKUP, "lines", "size in bytes", "% of accesses at least this far", SERIES)
BARS = replace(LINES, kind="bars", x_label="", categories=["a long name " * 5, MARKUP, "c"])
DOTS = [Series(each.label, [0, 5, 9], [0.2, 0.5, 1.5]) for each in SERIES]
BYTES = ByteMap(
    "A line",
    [
        Band(
            range(64),
            [(range(8), "head"), (range(8, 64), MARKUP)],
            [("core 0", "W" * 8 + "." * 52 + "RRRR")],
        )
    ],
)
CHARTS = [
    *(replace(LINES, kind=kind) for kind in ("lines", "steps", "columns")),
    *(replace(BARS, kind=kind) for kind in ("bars", "stacked")),
    replace(LINES, kind="points", series=DOTS, marks=[(0.5, "a long name " * 5), (1.5, "B")]),
    replace(LINES, kind="strips", series=[Series("core 0", [0, 10, 20], [1, 0.5])]),
    BYTES,
]
SHOWN = """() => [...document.querySelectorAll("[role=img] svg")]
  .filter(svg => svg.checkVisibility())
  .map(svg => {
    const box = svg.getBoundingClientRect(), texts = [...svg.querySelectorAll("text")];
    const scale = box.width / svg.viewBox.baseVal.width;
    const isCut = at => at.left < 0 || at.right > innerWidth
      || at.top < box.top - 1 || at.bottom > box.bottom + 1;
    return {
      width: box.width,
      letters: texts.map(text => scale * parseFloat(getComputedStyle(text).fontSize)),
      cut: texts.filter(text => isCut(text.getBoundingClientRect())).map(text => text.textContent),
    };
  })"""


@pytest.fixture
def gallery():
    path = Path("gallery.html")
    path.write_text(html.render(Page("Charts", "", [Section("All kinds", CHARTS)])))
    return path


def test_every_kind_fills_the_window_with_readable_text(gallery, open_page):
    page = open_page(gallery, scripts=False)
    for width in (390, 768, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        shown = page.evaluate(SHOWN)
        assert len(shown) == len(CHARTS)
        for each in shown:
            assert 0.85 * width < each["width"] < width
            assert 10 <= min(each["letters"]) <= max(each["letters"]) <= 16
            assert not each["cut"]


def test_a_dark_page_has_light_letters_and_prints_dark_ones(gallery, open_page):
    page = open_page(gallery, dark=True)
    red = "text => Number(getComputedStyle(text).color.match(/\\d+/)[0])"
    assert page.locator("svg text").first.evaluate(red) > 200
    page.emulate_media(media="print")
    assert page.locator("svg text").first.evaluate(red) < 50


def test_series_differ_without_their_colours_and_their_names_stay_text(gallery, open_page):
    page = open_page(gallery)
    without_colour = """svg => [...svg.querySelectorAll("path")]
      .map(path => path.getAttribute("d") + path.getAttribute("stroke-dasharray")).join()"""
    for figure in page.locator("figure").all()[:6]:
        assert figure.locator("figcaption").inner_text() == MARKUP
        assert figure.locator("li").all_inner_texts() == [each.label for each in SERIES]
        assert len({key.evaluate(without_colour) for key in figure.locator("li svg").all()}) == 3


def test_a_chart_is_described_by_its_values():
    assert describe(replace(LINES, series=SERIES[:1], y_label="misses")) == (
        "A chart of misses against size in bytes. first: 5 at 0, 1.5 million at 1, 20 at 2."
    )
    bars = Chart("", "bars", "", "misses", [Series("", [0, 1], [3, 4])], ["ijk", "ikj"])
    assert describe(bars) == "Bars of misses. ijk: 3. ikj: 4."
    assert describe(BYTES).endswith("core 0 writes bytes 0 to 7. core 0 reads bytes 60 to 63.")
