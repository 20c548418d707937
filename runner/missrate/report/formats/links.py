"""The links within a page: to its sections, and from places such as main.c:12 to its listings."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePath

from markupsafe import Markup, escape

from missrate.report.document import Block, Details, Listing, Page, Section, Widget, all_blocks
from missrate.report.formats.highlight import shown_lines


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


class SourceLinks:
    def __init__(
        self, listings: Sequence[Listing], anchors: Anchors, runs: Mapping[str, "SourceLinks"]
    ) -> None:
        self._anchors, self._runs = anchors, runs
        by_file = {listing.file: listing for listing in reversed(listings) if listing.is_linked}
        namesakes = Counter(PurePath(file).name for file in by_file)
        self._targets: dict[str, tuple[str, set[int]]] = {}
        for file, listing in by_file.items():
            self._targets[file] = anchors.of(listing), set(shown_lines(listing))
            if namesakes[PurePath(file).name] == 1:
                self._targets[PurePath(file).name] = self._targets[file]
        files = "|".join(map(re.escape, self._targets))
        self._place = re.compile(rf"(?<![\w./-])((?:{files}):\d{{1,9}})\b")

    def of_run(self, run: str) -> "SourceLinks":
        """A run that the page does not list has no links."""
        return self._runs.get(run) or SourceLinks([], self._anchors, {})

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


def _is_a_run(block: Block) -> bool:
    return isinstance(block, Details) and any(isinstance(inner, Section) for inner in block.blocks)


def _listings(blocks: Sequence[Block]) -> Iterator[Listing]:
    """The listings among the blocks, except those inside a run that is folded away."""
    for block in blocks:
        if isinstance(block, Listing):
            yield block
        elif isinstance(block, Details | Section | Widget) and not _is_a_run(block):
            yield from _listings(block.blocks)


def source_links(page: Page, anchors: Anchors) -> Callable[[Block], SourceLinks]:
    """Each block's. Where a page folds several runs away, each with a listing of its own, a link
    leads to the run that it stands in or names. One that does neither is left as text, since
    another run's counts would mislead."""
    runs: dict[str, SourceLinks] = {}
    found: dict[int, SourceLinks] = {}
    with_listings: dict[int, SourceLinks] = {}
    for fold in all_blocks(page.sections):
        if isinstance(fold, Details) and _is_a_run(fold) and (own := [*_listings(fold.blocks)]):
            runs[fold.run] = with_listings[id(fold)] = SourceLinks(own, anchors, runs)

    def visit(blocks: Sequence[Block], outer: SourceLinks) -> None:
        for block in blocks:
            links = with_listings.get(id(block), outer)
            if isinstance(block, Section | Details) and block.run:
                links = outer.of_run(block.run)
            found[id(block)] = links
            if isinstance(block, Details | Section | Widget):
                visit(block.blocks, links)

    visit(page.sections, SourceLinks([*_listings(page.sections)], anchors, runs))
    return lambda block: found[id(block)]
