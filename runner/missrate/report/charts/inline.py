"""Writes a drawing as SVG inside a page, where styles/figure.css gives it its colours."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise

from missrate.report.charts import frame
from missrate.report.charts.byte_map import USES
from missrate.report.charts.shapes import Dots, Drawing, Line, Point, Polygon, Shape, Text

_COLOUR_CLASSES = {
    **{colour: f"hue-{at}" for at, colour in enumerate(frame.COLOURS)},
    frame.POINT_COLOURS[0]: "hue-faint",
    frame.INK: "hue-axis",
    frame.MARK: "hue-axis",
    frame.GRID: "hue-grid",
    **{colour: f"hue-{word or 'unused'}" for word, colour in USES.values()},
}
# By texture. The first is plain.
DASHES = ("", "7 3", "2 2", "9 2 2 2", "4 4", "12 3", "7 2 2 2 2 2", "2 5")
_RISING, _FALLING = "M-1 1l2-2M0 6l6-6M5 7l2-2", "M-1 5l2 2M0 0l6 6M5-1l2 2"
_HATCHES = (
    *("", _RISING, "M1 1.5h1M4 4.5h1", _FALLING),
    *("M0 3h6", _RISING + _FALLING, "M3 0v6", "M0 3h6M3 0v6"),
)
# A dot is a short stroke through its centre, which goes so far across and down.
_DOT_STROKES = ((1, 0), (0, 3), (4, 0), (3, -3), (3, 3), (0, 6))


def write(drawing: Drawing, name: str) -> str:
    """`name` is the drawing's own in the page: its patterns are named after it."""
    hatched = {s.texture % len(_HATCHES) for s in drawing.shapes if isinstance(s, Polygon)} - {0}
    patterns = [
        f'<pattern id="{name}-{texture}" width="6" height="6" patternUnits="userSpaceOnUse">'
        f'<path class="hatch" d="{_HATCHES[texture]}"/></pattern>'
        for texture in sorted(hatched)
    ]
    texts = [_text(shape) for shape in drawing.shapes if isinstance(shape, Text) and shape.text]
    # All that looks alike becomes one element.
    outlines: dict[str, list[str]] = {}
    for shape in drawing.shapes:
        for look, outline in _paths(shape, name):
            outlines.setdefault(look, []).append(outline)
    paths = [f'<path {look} d="{"".join(alike)}"/>' for look, alike in outlines.items()]
    return (
        f'<svg viewBox="0 0 {_short(drawing.width, drawing.height)}" aria-hidden="true">'
        f"{''.join([*patterns, *paths, *texts])}</svg>"
    )


def _short(*lengths: float) -> str:
    written = " ".join(f"{round(length, 1):g}" for length in lengths)
    return written.replace(" 0.", " .").replace("-0.", "-.").replace(" -", "-")


def _paths(shape: Shape, name: str) -> Iterator[tuple[str, str]]:
    """The attributes and the outline of each path that draws it."""
    if isinstance(shape, Text):
        return
    hue = _COLOUR_CLASSES[shape.colour]
    if isinstance(shape, Dots):
        yield f'class="{hue} stroked" stroke-width="1.3"', _dots(shape)
    elif isinstance(shape, Line):
        look = f'class="{hue} stroked" stroke-width="{shape.width}"'
        dashes = DASHES[shape.texture % len(DASHES)]
        if shape.dotted:
            dashes = "1.5 2.5"
        yield f'{look} stroke-dasharray="{dashes}"' if dashes else look, _outline(shape.points)
    elif len(set(shape.points)) > 2:
        outline = _outline(shape.points)
        yield f'class="{hue}"', outline
        if texture := shape.texture % len(_HATCHES):
            yield f'fill="url(#{name}-{texture})"', outline


def _outline(points: Sequence[Point]) -> str:
    """Steps from point to point take fewer digits than places do."""
    places = [(round(x, 1), round(y, 1)) for x, y in points]
    steps = [part for (x, y), (to_x, to_y) in pairwise(places) for part in (to_x - x, to_y - y)]
    return f"M{_short(*places[0])}l{_short(*steps or (0, 0))}"


def _dots(dots: Dots) -> str:
    """Those that fall on one spot are drawn once."""
    across, down = _DOT_STROKES[dots.texture % len(_DOT_STROKES)]
    starts = sorted({(round(x - across / 2), round(y - down / 2)) for x, y in dots.centres})
    ends = [(0, 0), *((x + across, y + down) for x, y in starts)]
    return "M0 0" + "".join(
        f"m{x - from_x} {y - from_y} {across} {down}"
        for (x, y), (from_x, from_y) in zip(starts, ends, strict=False)
    ).replace(" -", "-")


def _text(text: Text) -> str:
    x, y = map(_short, text.baseline)
    settings = f'x="{x}" y="{y}"'
    if text.size != 10:
        settings += f' font-size="{text.size}"'
    if text.anchor != "start":
        settings += f' text-anchor="{text.anchor}"'
    if text.upwards:
        settings += f' transform="rotate(-90 {x} {y})"'
    return f"<text {settings}>{escape(text.text)}</text>"
