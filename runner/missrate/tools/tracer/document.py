"""The JSON that the simulator prints. Each file of c/simulate/analyses describes its part."""

from missrate.model.geometry import Level
from missrate.model.record import Record
from missrate.model.steps import Change, Lookup, PredictorTable, Visit

Row = list[int]


class Costs(Record):
    counters: list[str]
    names: list[str]
    places: list[tuple[int, int, int]]
    """A file and a function, as indexes of `names`, and a line."""
    counts: list[Row]
    """For each place, a count for each counter."""


class Causes(Record):
    level: str
    outcomes: list[str]
    by_region: list[Row]
    by_set: list[Row]
    evictions: list[tuple[int, int, int]]
    """The evicting region, the evicted one, and how often."""
    conflicts: list[tuple[int, int, int]]
    distances: list[tuple[int, int]]
    samples: list[tuple[int, int, int, int]]
    """A time, an address, a region and an outcome."""


class Footprint(Record):
    regions: list[tuple[int, int, int, int]]


class Executed(Record):
    instructions: list[tuple[int, int, int]]


class Saved(Record):
    modifies: int
    gaps: int


class TimedCore(Record):
    """Times are in thousandths of a cycle."""

    counts: dict[str, int]
    ends: int
    waits: int
    bins: Row


class Cores(Record):
    bin_width: int
    cores: list[TimedCore]
    transitions: list[tuple[int, int, int, int]]


class LineUser(Record):
    core: int
    writes: int
    times: int
    file: str
    function: str
    line: int
    bytes: Row
    """A bit a byte, 64 in each."""


class SharedLine(Record):
    address: int
    region: int
    counts: Row
    users: list[LineUser]


class Sharing(Record):
    columns: list[str]
    load_offset: int
    dropped_some: int
    by_region: list[Row]
    lines: list[SharedLine]


class Storage(Record):
    bits: Row


class CostlyBranch(Record):
    """The rows are in the order of the fields in model/branches.py."""

    address: int
    core: int
    is_jump: int
    file: str
    function: str
    line: int
    executions: int
    mispredicts: int
    taken: int
    streaks: Row
    sampled: int
    period: Row
    different_outcomes: int
    score: Row
    strip: list[tuple[int, int]]
    """An outcome, and whether it was mispredicted."""


class BranchCosts(Record):
    seen: int
    sampled: int
    different: int
    forgot_some: int
    costliest: list[CostlyBranch]
    trials: list[list[tuple[int, int, int, int]]]
    """For each trial, the branches that it suits: an index of `costliest`, then a score."""


class Calls(Record):
    """With the `names` and `counters` of Costs."""

    arcs: list[tuple[int, int, int, int, int, int]]
    """Whether there is a caller; it, its file and line; the callee; and how often."""
    by_arc: list[Row]
    nodes: list[tuple[int, int]]
    """A parent and a function. Node 0 is the root."""
    by_node: list[Row]


class Usage(Record):
    heap_walks: list[Row]
    """Each is a Walk of usage.py."""
    by_region: list[tuple[int, int]]
    """The bytes loaded, and used."""
    walkers: list[Row]
    """A region, a file and a line; if the stride goes down, its size, its steps, and all steps;
    then the passes that start where the last did, and near that; and the region, plus one, that is
    walked by rows meanwhile."""
    extents: list[Row]
    """A region, its address, its size, its blocks and its room, as in model/usage.py."""
    offsets: list[Row]
    """A region, an offset, accesses, misses and the widest access."""


class FollowedCache(Record):
    level: Level
    core: int
    is_victim_buffer: bool
    is_whole: bool


class Stepped(Record):
    steps: list[Row]
    """An address, a size, a kind, a core and a tally; a file and a function, as indexes of Costs'
    `names`, and a line; a region, and the rest of its Datum."""
    tallies: list[str]
    caches: list[FollowedCache] = []
    tables: list[PredictorTable] = []
    at_start: list[Change] = []
    changes: list[Change] = []
    visits: list[Visit] = []
    lookups: list[Lookup] = []


class Document(Record):
    instructions: int
    upkeep_events: int
    longest_access: int
    later_regions: list[str]
    points: list[dict[str, int]] = []
    costs: list[Costs] = []
    causes: list[Causes] = []
    footprint: list[Footprint] = []
    executed: list[Executed] = []
    save: list[Saved] = []
    storage: list[Storage] = []
    calls: list[Calls] = []
    usage: list[Usage] = []
    cores: list[Cores] = []
    sharing: list[Sharing] = []
    branches: list[BranchCosts] = []
    steps: list[Stepped] = []


class Misfit(Record):
    """The first line that is not of a format, and how many were before it."""

    fitting: int
    line: int
    text: str


class Detection(Record):
    first: str
    """The start of the first line that is no remark."""
    misfits: dict[str, Misfit]
    lines: int
    cores: int
