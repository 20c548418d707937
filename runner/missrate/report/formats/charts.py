"""Draws a chart as SVG and PDF. Importing matplotlib takes a second, so this loads only if used."""

import io
import warnings
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from missrate.model.geometry import is_power_of_two
from missrate.model.units import format_size
from missrate.report.document import Chart

# Okabe and Ito's palette, which colour-blind readers can tell apart, with markers for print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c8c8c")
POINT_COLOURS = ("#b9c4ce", "#0072b2", "#009e73", "#d55e00", "#cc79a7", "#000000")
MARKERS = "os^Dv<>"
_STYLE: Any = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e7eb",
    "svg.hashsalt": "missrate",
    "text.parse_math": False,
    "pdf.fonttype": 42,
}


def draw(chart: Chart) -> dict[str, bytes]:
    """The files by suffix. They hold no date and ignore the user's matplotlibrc, so the same result
    gives the same bytes."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|constrained_layout|Data has no positive")
        is_bars = chart.kind in ("bars", "stacked")
        bars = len(chart.categories) * (len(chart.series) if chart.kind == "bars" else 1)
        height = min(max(1.4 + 0.26 * bars, 2.2), 24) if is_bars else 3.8
        figure = Figure(figsize=(7.4, height), layout="constrained")
        axes = figure.subplots()
        (_draw_bars if is_bars else _draw_curves)(axes, chart)
        figure.suptitle(chart.title, x=0.01, ha="left", fontsize=11, fontweight="bold")
        if len(chart.series) > 1:
            scale = 3 if chart.kind == "points" else 1
            figure.legend(loc="outside right center", frameon=False, markerscale=scale)
        # Laid out once for both files.
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        files = {}
        for suffix, metadata in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=suffix, metadata={"Creator": None, **metadata}, dpi=160)
            files[suffix] = buffer.getvalue()
        return files


def _short(value: float, _position: object = None) -> str:
    for unit, suffix in ((1e9, " billion"), (1e6, " million")):
        if abs(value) >= unit:
            return f"{value / unit:.4g}{suffix}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _draw_bars(axes: Axes, chart: Chart) -> None:
    stacked = chart.kind == "stacked"
    thickness = 0.75 / (1 if stacked else len(chart.series))
    ends = [0.0] * len(chart.categories)
    for index, series in enumerate(chart.series):
        shift = 0 if stacked else (index - (len(chart.series) - 1) / 2) * thickness
        bars = axes.barh(
            [x + shift for x in series.x],
            series.y,
            thickness,
            left=[ends[int(x)] for x in series.x] if stacked else None,
            color=COLOURS[index % len(COLOURS)],
            label=series.label,
        )
        for x, y in zip(series.x, series.y, strict=True):
            ends[int(x)] += y
        if not stacked:
            axes.bar_label(bars, [_short(y) for y in series.y], padding=3, fontsize=8)
    axes.set_yticks(range(len(chart.categories)), [name[:60] for name in chart.categories])
    axes.invert_yaxis()
    if chart.log_y:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        whole = all(isinstance(y, int) for series in chart.series for y in series.y)
        axes.locator_params(axis="x", nbins=5, integer=whole)
    axes.margins(x=0.03 if stacked else 0.16, y=0.02)
    axes.xaxis.set_major_formatter(FuncFormatter(_short))
    axes.set(xlabel=chart.y_label, ylabel=chart.x_label)
    axes.grid(axis="x")


def _draw_curves(axes: Axes, chart: Chart) -> None:
    for index, series in enumerate(chart.series):
        if chart.kind == "points":
            colour = POINT_COLOURS[index % len(POINT_COLOURS)]
            style: Any = {"color": colour, "label": series.label, "rasterized": True}
            axes.plot(series.x, series.y, "s", markersize=1.6, markeredgewidth=0, **style)
            continue
        if chart.kind == "columns":
            width = 0.85 * (series.x[1] - series.x[0] if len(series.x) > 1 else 1)
            below = [sum(s.y[at] for s in chart.series[:index]) for at in range(len(series.x))]
            colour = POINT_COLOURS[1 + index]
            axes.bar(series.x, series.y, width, bottom=below, color=colour, label=series.label)
            continue
        axes.plot(
            series.x,
            series.y,
            color=COLOURS[index % len(COLOURS)],
            marker=MARKERS[index % len(MARKERS)] if chart.kind == "lines" else "",
            markersize=4,
            drawstyle="steps-post" if chart.kind == "steps" else "default",
            label=series.label,
        )
    ticks = sorted({x for series in chart.series for x in series.x}) if chart.x_doubles else []
    if chart.x_doubles:
        axes.set_xscale("log", base=2)
        ticks = [x for x in ticks if is_power_of_two(int(x))] if len(ticks) > 13 else ticks
        ticks = ticks[:: len(ticks) // 13 + 1]
        axes.set_xticks(ticks, [format_size(int(x)) for x in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
    elif chart.categories:
        axes.set_xticks(range(len(chart.categories)), chart.categories)
    else:
        axes.xaxis.set_major_formatter(FuncFormatter(_short))
    if chart.log_y:
        axes.set_yscale("log")
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(FuncFormatter(_short))
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.grid(axis="y")
    if chart.kind == "points":
        axes.set_yticks([at for at, _ in chart.marks], [name[:24] for _, name in chart.marks])
        axes.grid(False)
        for border in range(1, len(chart.marks)):
            axes.axhline(border, color="#8c8c8c", linewidth=0.6)
        return
    for at, name in chart.marks:
        axes.axvline(at, color="#555555", linestyle=":")
        axes.annotate(f" {name}", (at, 0.94), xycoords=("data", "axes fraction"), fontsize=9)
