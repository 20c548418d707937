"""Why a cache's misses happened."""

from missrate.model.heap import Heap
from missrate.model.record import Record
from missrate.model.usage import Usage

CAUSES = ("cold", "capacity", "conflict")
# Only on machines that take lines away from a cache.
OTHER_CAUSES = ("invalidated", "coherence")
# The numbers that samples give them.
OUTCOMES = (*CAUSES, "hits", *OTHER_CAUSES)


class Outcomes(Record):
    cold: int = 0
    capacity: int = 0
    conflict: int = 0
    hits: int = 0
    invalidated: int = 0
    coherence: int = 0

    @property
    def misses(self) -> int:
        return self.cold + self.capacity + self.conflict + self.invalidated + self.coherence

    @property
    def accesses(self) -> int:
        return self.misses + self.hits


class Eviction(Record):
    evictor: str
    victim: str
    lines: int = 0
    conflict_misses: int = 0
    """How many conflict misses on the victim followed from these evictions."""


class Samples(Record):
    """A fair sample of the accesses, as columns. An outcome indexes OUTCOMES."""

    time: list[int] = []
    address: list[int] = []
    symbol: list[str] = []
    outcome: list[int] = []


class Explanation(Record):
    symbols: dict[str, Outcomes]
    addresses: dict[str, int]
    """Where the symbols start, as linked."""
    sets: list[Outcomes]
    """With more than 128 sets, neighbours are grouped."""
    evictions: list[Eviction]
    reuse: list[tuple[int, int]]
    """A number of lines, and the accesses whose reuse distance is below it."""
    samples: Samples
    below: dict[str, "Explanation"] = {}
    """In D1's, those of the lower levels, without samples."""
    usage: dict[str, Usage] = {}
    """In D1's, by the same names as `symbols`."""
    site_files: list[str] = []
    """A heap block is named like util.c:7. These are all of the program's files of such names."""
    heap: Heap = Heap()
    parameters: dict[str, str] = {}
    """In D1's, what heap blocks are called where they miss most, like `A in multiply`."""
