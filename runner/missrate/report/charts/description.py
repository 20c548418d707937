"""What a chart shows, in words, for a reader who cannot see it."""

from collections.abc import Iterator
from itertools import groupby

from missrate.report.charts.scales import short
from missrate.report.document import ByteMap, Chart, Series

MOST_PARTS = 12


def describe(chart: Chart | ByteMap) -> str:
    if isinstance(chart, ByteMap):
        start, parts = "A map of a cache line's bytes", list(_uses(chart))
    elif chart.kind in ("bars", "stacked"):
        start, parts = f"Bars of {chart.y_label}", _bars(chart)
    else:
        start = f"A chart of {chart.y_label or 'events'} against {chart.x_label}"
        start += ", on a log scale" if chart.log_y else ""
        parts = [_named(curve.label, _course(chart, curve)) for curve in chart.series if curve.y]
    if len(parts) > MOST_PARTS:
        parts[MOST_PARTS:] = [f"And {len(parts) - MOST_PARTS:,} more"]
    return ". ".join([start, *parts]) + "."


def _named(name: str, text: str) -> str:
    return f"{name}: {text}" if name else text


def _bars(chart: Chart) -> list[str]:
    values: dict[int, list[str]] = {}
    for series in chart.series:
        for x, y in zip(series.x, series.y, strict=True):
            label = series.label if len(chart.series) > 1 else ""
            values.setdefault(int(x), []).append(f"{label} {short(y)}".strip())
    return [_named(chart.categories[at], ", ".join(values[at])) for at in sorted(values)]


def _course(chart: Chart, series: Series) -> str:
    if chart.kind == "points":
        return f"{len(series.y):,} shown, from {short(min(series.x))} to {short(max(series.x))}"
    if chart.kind == "strips":
        return f"{sum(series.y) / len(series.y):.0%} filled"
    if series.is_level:
        return f"{short(series.y[0])} throughout"
    places = range(len(series.y))
    highest, lowest = max(places, key=series.y.__getitem__), min(places, key=series.y.__getitem__)

    def point(at: int) -> str:
        x = series.x[at]
        return (
            f"{short(series.y[at])} at {chart.categories[int(x)] if chart.categories else short(x)}"
        )

    if chart.kind == "columns":
        return f"{short(sum(series.y))} in all, and at most {point(highest)}"
    return ", ".join(map(point, sorted({0, highest, lowest, places[-1]})))


def _uses(figure: ByteMap) -> Iterator[str]:
    for band in figure.bands:
        for name, uses in band.rows:
            start = band.offsets.start
            for use, run in groupby(uses):
                span = range(start, start := start + len(list(run)))
                if verb := {"R": "reads", "W": "writes"}.get(use):
                    yield f"{name} {verb} bytes {span[0]} to {span[-1]}"
