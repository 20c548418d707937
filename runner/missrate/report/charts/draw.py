"""Draws a chart as SVG and PDF."""

from missrate.report.charts import bars, curves, pdf, svg
from missrate.report.document import Chart


def draw(chart: Chart) -> dict[str, bytes]:
    """The files by suffix. They depend on the chart alone, so a result always gives the same."""
    lay_out = bars.lay_out if chart.kind in ("bars", "stacked") else curves.lay_out
    drawing = lay_out(chart)
    return {"svg": svg.write(drawing), "pdf": pdf.write(drawing)}
