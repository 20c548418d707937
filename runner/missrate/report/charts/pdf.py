"""Writes a drawing as a PDF of one page, in the Helvetica that every PDF reader has."""

import contextlib
import zlib

from missrate.report.charts import lettering
from missrate.report.charts.shapes import Dots, Drawing, Line, Polygon, Text, written

_SHARE_BEFORE_ANCHOR = {"start": 0, "middle": 0.5, "end": 1}


def write(drawing: Drawing) -> bytes:
    # A PDF's y grows upwards, so the page is flipped, and each text is flipped back.
    start = f"1 0 0 -1 0 {written(drawing.height)} cm 1 j"
    fonts: list[str] = []
    commands = [_text(s, fonts) if isinstance(s, Text) else _figure(s) for s in drawing.shapes]
    content = zlib.compress("\n".join([start, *commands]).encode())
    named_fonts = " ".join(f"/F{at} {5 + at} 0 R" for at in range(len(fonts)))
    page = (
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {written(drawing.width, drawing.height)}] "
        f"/Contents 4 0 R /Resources << /Font << {named_fonts} >> >> >>"
    )
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        page.encode(),
        b"<< /Length %d /Filter /FlateDecode >>\nstream\n%b\nendstream" % (len(content), content),
        *(font.encode() for font in fonts),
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


def _figure(shape: Line | Polygon | Dots) -> str:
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


def _text(text: Text, fonts: list[str]) -> str:
    """Adds its font to `fonts` if it is new. ActualText is what searching and copying give."""
    encoding, codes = _encoded(text.text)
    name = "Helvetica-Bold" if text.bold else "Helvetica"
    font = f"<< /Type /Font /Subtype /Type1 /BaseFont /{name} {encoding} >>"
    if font not in fonts:
        fonts.append(font)
    before = lettering.width(text.text, text.size) * _SHARE_BEFORE_ANCHOR[text.anchor]
    x, y = text.baseline
    place = (0, -1, -1, 0, x, y + before) if text.upwards else (1, 0, 0, -1, x - before, y)
    return (
        f"BT 0 g /F{fonts.index(font)} {text.size} Tf {written(*place)} Tm "
        f"/Span << /ActualText <feff{text.text.encode('utf-16-be').hex()}> >> BDC "
        f"<{codes.hex()}> Tj EMC ET"
    )


def _encoded(text: str) -> tuple[str, bytes]:
    """A font's encoding, and the text in it, a byte a letter. Letters that are not Western European
    take the places of the upper 128, and show if the reader's Helvetica has them."""
    with contextlib.suppress(UnicodeEncodeError):
        return "/Encoding /WinAnsiEncoding", text.encode("cp1252")
    others = sorted({letter for letter in text if not letter.isascii()})[:128]
    letters = [*map(chr, range(128)), *others]
    names = " ".join(f"/uni{ord(c):04X}" if ord(c) < 1 << 16 else f"/u{ord(c):X}" for c in others)
    widths = written(*(lettering.width(letter, 1000) for letter in letters))
    encoding = (
        f"/Encoding << /BaseEncoding /WinAnsiEncoding /Differences [128 {names}] >> "
        f"/FirstChar 0 /LastChar {len(letters) - 1} /Widths [{widths}]"
    )
    return encoding, bytes(letters.index(letter if letter in letters else "?") for letter in text)
