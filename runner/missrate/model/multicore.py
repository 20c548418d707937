"""What several cores did: their counts and time, and the lines that they took from each other."""

from typing import Literal

from missrate.model.counts import Counts
from missrate.model.record import Record

Protocol = Literal["msi", "mesi", "moesi"]
MOST_CORES = 64
# That are recorded for a line, as in c/simulate/analyses/sharing.c.
MOST_USERS = 512
# In the order of c/simulate/parts/bus.h.
STATES = ("I", "S", "E", "O", "M")
REASONS = ("own read", "own write", "another's read", "another's write", "eviction")


class Core(Record):
    counts: Counts
    """Its invalidations are the copies that it lost. A source line's are those that it took."""
    ends: float
    """The modelled cycle at which it did its last work."""
    waits: float
    """The cycles before that in which it had nothing to run."""
    busy: list[float]
    """The share of each stretch of the timeline in which it worked."""

    @property
    def works(self) -> float:
        return self.ends - self.waits


class Transition(Record):
    before: str
    after: str
    reason: str
    times: int


class Part(Record):
    """A variable, a field or an element, or as much of it as lies in a line."""

    name: str
    offset: int
    size: int


class Holder(Record):
    """What the busy bytes of a contended line belong to. Data of no known type is an array."""

    kind: Literal["array", "struct", "variables"]
    name: str
    address: int
    size: int
    load_offset: int = 0
    """How far the program's own data was moved when it was loaded."""
    allocator: str = ""
    """On the heap: `malloc`, `new` and so on."""
    offset: int = 0
    """How far into its heap block the program's pointer points."""
    is_field: bool = False
    alignment: int = 1
    """That its type ensures."""
    steps: list[int] = []
    """The sizes of an array's rows and elements, the outermost first."""
    struct: str = ""
    is_own: bool = False
    """The name of the struct, or of the elements' struct, and whether the user declared it."""
    parts: list[Part] = []
    """The struct's fields, or the variables."""


class User(Record):
    """One core's reads, or its writes, of a cache line from one line of the source."""

    core: int
    writes: bool
    times: int
    file: str
    function: str
    line: int
    offsets: list[int]
    """The bytes that it touched."""


class ContendedLine(Record):
    """Followed from its first invalidation on."""

    address: int
    """As linked, if it lies in the program's own data."""
    data: str
    """All the variables in it, or else its area, such as the heap."""
    counts: Counts
    users: list[User]
    parts: list[Part] = []
    region: str = ""
    """What it was first taken for, by its name in Multicore.data."""
    holder: Holder | None = None


class Multicore(Record):
    cores: list[Core]
    threads: int
    """That the program ran; 0 for a trace."""
    stretch_cycles: float
    """How long each stretch of the timeline is."""
    transitions: list[Transition]
    lines: list[ContendedLine]
    """The most contended first."""
    dropped_lines: bool = False
    """Whether there were too many to follow, so that some lines' own counts start late."""
    data: dict[str, Counts]
    """The bus's counts by variable."""

    @property
    def cycles(self) -> float:
        """The run's length, along the path through its waits."""
        return max(core.ends for core in self.cores)
