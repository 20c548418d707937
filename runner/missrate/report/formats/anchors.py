"""The names by which links reach a page's sections and source files."""

import re
from collections import Counter
from pathlib import PurePath

from missrate.report.document import Listing, Page, Section, all_blocks


class Anchors:
    """Names come from titles, so that a link still holds when the page is drawn again."""

    def __init__(self, page: Page) -> None:
        self._names: dict[int, str] = {}
        self._taken: Counter[str] = Counter()
        inner = all_blocks([block for section in page.sections for block in section.blocks])
        for block in (*page.sections, *inner):
            if isinstance(block, Section) and block.blocks:
                self._name(block, re.sub(r"[^a-z0-9]+", "-", block.title.lower()).strip("-"))
            elif isinstance(block, Listing):
                self._name(block, re.sub(r"[^A-Za-z0-9_.]+", "-", PurePath(block.file).name))

    def _name(self, block: Section | Listing, name: str) -> None:
        self._taken[name] += 1
        is_first = name and self._taken[name] == 1
        self._names[id(block)] = name if is_first else f"{name}~{self._taken[name]}"

    def of(self, block: Section | Listing) -> str:
        """A listing's lines add a colon and their number."""
        return self._names[id(block)]
