"""The charts as a page shows them. As images, they can run no script."""

import base64

from missrate.report.charts.draw import draw
from missrate.report.document import ByteMap, Chart


def of(chart: Chart | ByteMap) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(draw(chart)["svg"]).decode()
