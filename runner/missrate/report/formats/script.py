"""A page's one script, joined from the files that the page needs."""

import base64
import hashlib
from functools import cache
from typing import NamedTuple

from markupsafe import Markup

from missrate.host.resources import DATA


class Script(NamedTuple):
    text: Markup
    hash: str
    """By this the content security policy lets it run, and no other."""


@cache
def script_for(widgets: tuple[str, ...]) -> Script:
    paths = [
        path
        for folder in ("common", "page", *widgets)
        for path in sorted(
            (DATA / "templates/scripts" / folder).glob("*.js"),
            key=lambda path: (path.name == "start.js", path.name),
        )
    ]
    text = '"use strict";\n' + "".join(path.read_text(encoding="utf-8") for path in paths)
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return Script(Markup(text), f"sha256-{digest}")
