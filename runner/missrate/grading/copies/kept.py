"""What is kept of a submission until the whole class is graded: a few kilobytes."""

import json
import zlib
from collections import Counter
from dataclasses import dataclass

import numpy as np

from missrate.analysis.grouping import grouped
from missrate.grading.copies.matching import Numbers
from missrate.grading.copies.traits import Outline, Reading

LONGEST_LINE = 240
MOST_CHARACTERS = 60_000
MOST_LINES_A_TRAIT = 64


@dataclass(frozen=True)
class Kept:
    traits: Numbers
    """Without the starter's."""
    outline: Outline
    is_whole: bool
    packed: bytes
    """The files, and the lines of each trait."""

    def files(self) -> dict[str, str]:
        return dict(json.loads(zlib.decompress(self.packed))[0])

    def lines(self) -> dict[int, list[int]]:
        lines = json.loads(zlib.decompress(self.packed))[1]
        return dict(zip(self.traits.tolist(), lines, strict=True))


def keep(reading: Reading, starter: set[int]) -> Kept:
    traits = sorted(reading.traits.keys() - starter)
    lines = [sorted(reading.traits[trait])[:MOST_LINES_A_TRAIT] for trait in traits]
    files = _shortened(reading.files, {line for of_trait in lines for line in of_trait})
    packed = zlib.compress(json.dumps([files, lines]).encode())
    return Kept(np.array(traits, dtype=np.int64), reading.outline, reading.is_whole, packed)


def _shortened(files: dict[str, list[str]], compared: set[int]) -> dict[str, str]:
    """The text to show. Long files keep only the lines that were compared; the rest are emptied."""
    is_long = sum(len(line) for lines in files.values() for line in lines) > MOST_CHARACTERS
    shortened, first, room = {}, 0, MOST_CHARACTERS
    for name, lines in files.items():
        shown = [""] * len(lines)
        for at, line in enumerate(lines):
            if line and room > 0 and (not is_long or first + at in compared):
                shown[at] = line[:LONGEST_LINE]
                room -= len(shown[at])
        shortened[name] = "\n".join(shown)
        first += len(lines)
    return shortened


def matching_lines(ours: Kept, theirs: Kept) -> dict[int, int]:
    """Maps each of our lines to theirs that is most like it, if they have half of its traits."""
    their_lines = theirs.lines()
    traits_of = grouped((line, trait) for trait, lines in ours.lines().items() for line in lines)
    matching, last = {}, -1
    for line, traits in sorted(traits_of.items()):
        shared = [trait for trait in traits if trait in their_lines]
        if 2 * len(shared) >= len(traits):
            votes = Counter(other for trait in shared for other in their_lines[trait])
            # Among equals, the one that follows the last match.
            ranked = [(-count, at <= last, abs(at - last), at) for at, count in votes.items()]
            last = matching[line] = min(ranked)[-1]
    return matching
