"""Charts, as an XML parser and poppler read them."""

import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from missrate.report.charts import scales
from missrate.report.document import Chart, Series
from missrate.report.formats.pictures import draw

KINDS = ["lines", "steps", "bars", "stacked", "columns", "points"]
ODD = ["</text>&(\\$", "Größe", "кэш 缓存"]


def chart(kind, *heights, labels="abc"):
    series = [Series(label, range(len(y)), y) for label, y in zip(labels, heights, strict=False)]
    return Chart("title", kind, "x", "y", series, ["p", "q", "r"][: len(heights[0])])


def elements(drawn, tag):
    return ElementTree.fromstring(draw(drawn)["svg"]).findall("{*}" + tag)


def extents(drawn, axis):
    corners = [each.get("points").split()[axis::2] for each in elements(drawn, "polygon")]
    return [(min(map(float, each)), max(map(float, each))) for each in corners]


@pytest.mark.parametrize("kind", KINDS)
def test_users_text_stays_text(kind):
    drawn = replace(chart(kind, [1], [2], [3], labels=ODD), title="a\0b\udcff" + "long " * 9999)
    texts = [each.text for each in elements(drawn, "text")]
    assert set(ODD) <= set(texts)
    assert max(len(text or "") for text in texts) < 100
    if not shutil.which("pdftotext"):
        pytest.skip("poppler is not installed")
    read = subprocess.run(["pdftotext", "-", "-"], input=draw(drawn)["pdf"], capture_output=True)
    assert not read.stderr
    assert all(label in read.stdout.decode() for label in ODD)


def test_a_bar_is_as_long_as_its_value():
    lengths = [high - low for low, high in extents(chart("bars", [1, 2, 5]), 0)]
    assert [each / lengths[0] for each in lengths] == pytest.approx([1, 2, 5], abs=0.01)


def test_equal_ratios_are_equal_steps_on_a_log_axis():
    drawn = replace(chart("lines", [3, 300, 30000]), log_y=True)
    (a, _), (b, _), (c, _) = extents(drawn, 1)
    assert b - a == pytest.approx(c - b, abs=0.02)
    assert "log scale" in [text.text for text in elements(drawn, "text")]


def test_a_stack_goes_on_where_the_last_part_ended():
    first, second, *_ = extents(chart("stacked", [1], [2]), 0)
    assert second[0] == first[1]
    lower, upper, *_ = extents(chart("columns", [1], [2]), 1)
    assert upper[1] == lower[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("heights", [[], [0], [0, 0], [7, 7], [0, 1e-9, 1e15], [-3, 2]])
@pytest.mark.parametrize("is_log", [False, True])
def test_any_values_stay_on_the_page(kind, heights, is_log):
    drawn = replace(chart(kind, heights), log_y=is_log, x_doubles=is_log)
    assert elements(drawn, "text")
    for axis, most in enumerate((533, 280)):
        assert all(0 <= low <= high <= most for low, high in extents(drawn, axis))


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ([1, 2], ["0", "1", "2"]),
        ([0.29], ["0", "0.05", "0.1", "0.15", "0.2", "0.25", "0.3"]),
        ([4_100_000], ["0", "1 million", "2 million", "3 million", "4 million"]),
    ],
)
def test_ticks_are_round(values, names):
    assert [name for _, name in scales.linear(values).ticks] == names
