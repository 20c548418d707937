"""Writes a drawing as SVG. Its text stays text, in the reader's own fonts."""

from html import escape

from missrate.report.charts.shapes import Dots, Drawing, Polygon, Shape, Text, written

FONTS = "Helvetica, Arial, 'Liberation Sans', sans-serif"


def write(drawing: Drawing) -> bytes:
    width, height = written(drawing.width), written(drawing.height)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}" font-family="{FONTS}" stroke-linejoin="round">',
        f'<rect width="{width}" height="{height}" fill="#ffffff"/>',
        *map(_element, drawing.shapes),
        "</svg>\n",
    ]
    return "\n".join(lines).encode()


def _element(shape: Shape) -> str:
    if isinstance(shape, Text):
        return _text(shape)
    if isinstance(shape, Dots):
        # A stroke as long as it is wide is a square, in few bytes.
        step = "h" + written(shape.side)
        path = "".join(f"M{written(x - shape.side / 2, y)}{step}" for x, y in shape.centres)
        return f'<path d="{path}" stroke="{shape.colour}" stroke-width="{shape.side}"/>'
    points = " ".join(written(*point) for point in shape.points)
    if isinstance(shape, Polygon):
        return f'<polygon points="{points}" fill="{shape.colour}"/>'
    dashes = ' stroke-dasharray="1.5 2.5"' if shape.dotted else ""
    stroke = f'stroke="{shape.colour}" stroke-width="{shape.width}"{dashes}'
    return f'<polyline points="{points}" fill="none" {stroke}/>'


def _text(text: Text) -> str:
    x, y = map(written, text.baseline)
    settings = f'x="{x}" y="{y}" font-size="{text.size}" text-anchor="{text.anchor}"'
    if text.bold:
        settings += ' font-weight="bold"'
    if text.upwards:
        settings += f' transform="rotate(-90 {x} {y})"'
    return f"<text {settings}>{escape(text.text)}</text>"
