"""Writes a drawing as a PDF of one page, in the Helvetica that every PDF reader has."""

import zlib

from missrate.report.charts import lettering
from missrate.report.charts.shapes import Dots, Drawing, Polygon, Shape, Text, written

_SHARE_BEFORE_ANCHOR = {"start": 0, "middle": 0.5, "end": 1}
_FONT = "<< /Type /Font /Subtype /Type1 /BaseFont /{} /Encoding /WinAnsiEncoding >>"


def write(drawing: Drawing) -> bytes:
    # A PDF's y grows upwards, so the page is flipped, and each text is flipped back.
    start = f"1 0 0 -1 0 {written(drawing.height)} cm 1 j"
    content = zlib.compress("\n".join([start, *map(_commands, drawing.shapes)]).encode())
    page = (
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {written(drawing.width, drawing.height)}] "
        "/Resources << /Font << /Plain 4 0 R /Bold 5 0 R >> >> /Contents 6 0 R >>"
    )
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        page.encode(),
        _FONT.format("Helvetica").encode(),
        _FONT.format("Helvetica-Bold").encode(),
        b"<< /Length %d /Filter /FlateDecode >>\nstream\n%b\nendstream" % (len(content), content),
    ]
    return _file(objects)


def _file(objects: list[bytes]) -> bytes:
    """The objects, numbered from 1, and then a table of where each starts."""
    body, size = b"%PDF-1.5\n%\xe2\xe3\xcf\xd3\n", len(objects) + 1
    table = b"xref\n0 %d\n0000000000 65535 f \n" % size
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    end = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (size, len(body))
    return body + table + end


def _commands(shape: Shape) -> str:
    if isinstance(shape, Text):
        return _text(shape)
    colour = " ".join(f"{part / 255:.3f}" for part in bytes.fromhex(shape.colour[1:]))
    if isinstance(shape, Dots):
        half, sides = shape.side / 2, written(shape.side, shape.side)
        squares = (f"{written(x - half, y - half)} {sides} re f" for x, y in shape.centres)
        return "\n".join([f"{colour} rg", *squares])
    first, *others = (written(*point) for point in shape.points)
    path = " ".join([f"{first} m", *(f"{point} l" for point in others)])
    if isinstance(shape, Polygon):
        return f"{colour} rg {path} f"
    dashes = "1.5 2.5" if shape.dotted else ""
    return f"{colour} RG {shape.width} w [{dashes}] 0 d {path} S"


def _text(text: Text) -> str:
    """The font has Western European letters only. Others show as their codes, squeezed into the
    text's room, while searching and copying give the text itself."""
    shown = text.text.encode("cp1252", "backslashreplace")
    natural = lettering.width(shown.decode("cp1252"), text.size)
    width = min(natural, lettering.room_for(text.text, text.size))
    before, (x, y) = width * _SHARE_BEFORE_ANCHOR[text.anchor], text.baseline
    place = (0, -1, -1, 0, x, y + before) if text.upwards else (1, 0, 0, -1, x - before, y)
    font, percent = "Bold" if text.bold else "Plain", 100 * width / natural if natural else 100
    return (
        f"BT 0 g /{font} {text.size} Tf {written(percent)} Tz {written(*place)} Tm "
        f"/Span << /ActualText <feff{text.text.encode('utf-16-be').hex()}> >> BDC "
        f"<{shown.hex()}> Tj EMC ET"
    )
