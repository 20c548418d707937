"""The data whose layout can be changed: a variable, or the heap blocks of one line."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from missrate.analysis.advice import placing
from missrate.model.advice import Advice, Kind, Relayout, round_up
from missrate.model.explanation import Explanation
from missrate.model.usage import Usage, title_of

LEAST_SHARE = 0.1
MOST_BLOCKS = 20_000
# The line that makes a vector's rows also makes the short vector that holds them.
SHARE_OF_THE_ROWS = 0.8


@dataclass(frozen=True)
class Candidate:
    advice: Advice
    relayout: Relayout


@dataclass(frozen=True)
class Array:
    name: str
    usage: Usage
    all_misses: int
    several: Sequence[tuple[int, int]] = ()
    """If its line allocates several blocks, their addresses and sizes in that order."""
    leaves_some_out: bool = False
    """Whether that line also has blocks of other sizes, which are left as they are."""

    @property
    def extents(self) -> Sequence[tuple[int, int]]:
        return self.several or [(self.usage.address, self.usage.size)]

    @property
    def size(self) -> int:
        """Of its smallest block."""
        return min(size for _, size in self.extents)

    @property
    def title(self) -> str:
        which = f" of {self.size:,} bytes" if self.leaves_some_out else ""
        if len(self.extents) == 1:
            return f"the block{which} from {self.name}" if which else title_of(self.name)
        return f"the {len(self.extents):,} blocks{which} from {self.name}"

    @property
    def each(self) -> str:
        return f"each of {self.title}" if len(self.extents) > 1 else self.title

    def advice(self, kind: Kind, change: str, evidence: str, by: int | None = None) -> Advice:
        place = {"data": self.name, "file": self.usage.file, "line": self.usage.line}
        words = {"kind": kind, "change": change, "evidence": evidence, "bytes": by}
        return Advice.model_validate(place | words | {"misses_now": self.all_misses})

    def whole_elements(self, size: int) -> int:
        """An array can only be made longer by whole elements."""
        return round_up(size, self.usage.element or 1)

    def edit(self, address: int, size: int, growth: int, *moves: Relayout) -> placing.Edit:
        return placing.Edit(self.name, address, size, (size + growth,), lambda _: list(moves))

    def shifted(self, address: int, size: int, shift: int, growth: int) -> placing.Edit:
        move = Relayout(address + self.usage.first_element, address + size, size, size, shift)
        return self.edit(address, size, growth, move)


def array_named(name: str, explanation: Explanation, all_misses: int) -> Array | None:
    """None for an area such as the stack, and for blocks that are too many or lie in no order."""
    if not (usage := explanation.usage.get(name)):
        return None
    if usage.blocks == 1:
        return Array(name, usage, all_misses)
    series = [some for some in explanation.heap.series if some.name == name]
    if not 0 < sum(some.count for some in series) <= MOST_BLOCKS:
        return None
    bytes_by_size = Counter[int]()
    for some in series:
        bytes_by_size[some.size] += some.size * some.count
    ((usual, its_bytes),) = bytes_by_size.most_common(1)
    blocks = [(address, some.size) for address, some in explanation.heap.blocks_of(name)]
    if its_bytes < SHARE_OF_THE_ROWS * bytes_by_size.total():
        return Array(name, usage, all_misses, blocks)
    rows = [block for block in blocks if block[1] == usual]
    return Array(name, usage, all_misses, rows, len(rows) < len(blocks))


def conflicts_of(victim: str, explanation: Explanation) -> dict[str, int]:
    """By evictor, the worst first."""
    return {e.evictor: e.conflict_misses for e in explanation.evictions if e.victim == victim}


def candidate(
    advice: Advice, edits: Iterable[placing.Edit], explanation: Explanation
) -> Iterator[Candidate]:
    """One, or none if the edits cannot be simulated."""
    if relayout := placing.relayout_for(list(edits), explanation):
        yield Candidate(advice, relayout)
