"""Draws a chart as SVG and PDF."""

from missrate.report.charts import bars, byte_map, curves, pdf, strips, svg
from missrate.report.document import ByteMap, Chart


def draw(chart: Chart | ByteMap) -> dict[str, bytes]:
    """The files by suffix. They depend on the chart alone, so a result always gives the same."""
    if isinstance(chart, ByteMap):
        drawing = byte_map.lay_out(chart)
    else:
        others = {"bars": bars.lay_out, "stacked": bars.lay_out, "strips": strips.lay_out}
        drawing = others.get(chart.kind, curves.lay_out)(chart)
    return {"svg": svg.write(drawing), "pdf": pdf.write(drawing)}
