"""Turns the places that a page names, such as main.c:12, into links to its listings."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePath

from markupsafe import Markup, escape

from missrate.report.document import Block, Details, Listing, Page, Section, Widget, all_blocks
from missrate.report.formats.anchors import Anchors
from missrate.report.formats.highlight import shown_lines


class SourceLinks:
    def __init__(self, listings: Sequence[Listing], anchors: Anchors) -> None:
        by_file = {each.file: each for each in reversed(listings) if each.is_linked}
        namesakes = Counter(PurePath(file).name for file in by_file)
        self._targets: dict[str, tuple[str, set[int]]] = {}
        for file, listing in by_file.items():
            self._targets[file] = anchors.of(listing), set(shown_lines(listing))
            if namesakes[PurePath(file).name] == 1:
                self._targets[PurePath(file).name] = self._targets[file]
        files = "|".join(map(re.escape, self._targets))
        self._place = re.compile(rf"(?<![\w./-])((?:{files}):\d{{1,9}})\b")

    def to(self, place: str) -> str:
        """The anchor of a file or of FILE:LINE; empty if the page does not show it."""
        if place in self._targets:
            return self._targets[place][0]
        file, _, line = place.rpartition(":")
        anchor, lines = self._targets.get(file, ("", set()))
        return f"{anchor}:{line}" if line.isdecimal() and int(line) in lines else ""

    def in_text(self, text: str) -> Markup:
        if not self._targets or ":" not in text:
            return escape(text)
        # Splitting leaves the places at the odd positions.
        parts = [
            Markup('<a href="#{}">{}</a>').format(anchor, part)
            if at % 2 and (anchor := self.to(part))
            else escape(part)
            for at, part in enumerate(self._place.split(text))
        ]
        return Markup("").join(parts)


def source_links(page: Page, anchors: Anchors) -> Callable[[Block], SourceLinks]:
    """Each block's. Where a page folds several runs away, each with a listing of its own,
    a run's links lead to that one."""
    found: dict[int, SourceLinks] = {}

    def links_within(blocks: Sequence[Block]) -> SourceLinks:
        listings = [each for each in all_blocks(blocks) if isinstance(each, Listing)]
        return SourceLinks(listings, anchors)

    def visit(blocks: Sequence[Block], links: SourceLinks) -> None:
        for block in blocks:
            found[id(block)] = links
            if isinstance(block, Details) and any(isinstance(b, Section) for b in block.blocks):
                visit(block.blocks, links_within(block.blocks))
            elif isinstance(block, Details | Section | Widget):
                visit(block.blocks, links)

    visit(page.sections, links_within(page.sections))
    return lambda block: found[id(block)]
