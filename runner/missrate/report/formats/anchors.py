"""The names by which links reach a page's sections."""

import re
from collections import Counter

from missrate.report.document import Page, Section, all_blocks


class Anchors:
    """Names come from titles, so that a link still holds when the page is drawn again."""

    def __init__(self, page: Page) -> None:
        self._names: dict[int, str] = {}
        taken: Counter[str] = Counter()
        inner = all_blocks([block for section in page.sections for block in section.blocks])
        for block in (*page.sections, *inner):
            if isinstance(block, Section) and block.blocks:
                name = re.sub(r"[^a-z0-9]+", "-", block.title.lower()).strip("-") or "section"
                taken[name] += 1
                self._names[id(block)] = name if taken[name] == 1 else f"{name}~{taken[name]}"

    def of(self, block: Section) -> str:
        return self._names[id(block)]
