"""What the tracer is to do, and that as the arguments of its two halves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from missrate.analyses.base import Analysis
from missrate.machine import table
from missrate.model.advice import Relayout
from missrate.model.counts import LEVEL_EVENTS, MISSES
from missrate.model.geometry import Geometry, Level
from missrate.model.hierarchy_rules import CacheLevel
from missrate.model.machine import Machine
from missrate.model.own_part import OwnPart, is_own
from missrate.model.predictor import Predictor
from missrate.model.program import AREAS, Layout
from missrate.model.steps import Window
from missrate.tools import valgrind
from missrate.tools.tracer.branches import trials
from missrate.tools.tracer.own_parts import kind_name, own_among, settings

TRACE_DESCRIPTOR = 7
SAVED_DESCRIPTOR = 3
PIPE = "pipe"
KINDS_OF_MISS = ("fetch_misses", "read_misses", "write_misses")


@dataclass(frozen=True)
class Plan:
    """With points, a sweep of the machine's policy_level. Without, the machine in detail."""

    machine: Machine
    layout: Layout = field(default_factory=Layout)
    analyses: Sequence[Analysis] = ()
    """They watch the machine in detail, so points and relayouts leave them out."""
    points: Sequence[Geometry] = ()
    threads: bool = False
    explained: Sequence[Level] = ()
    explains_branches: bool = False
    samples: bool = True
    usage: bool = False
    footprint: bool = False
    executed: bool = False
    most_instructions: int = 0
    """If set, the program is graded code, and c/record/valgrind/guard.c watches it."""
    source: str = PIPE
    """Or a trace file's format."""
    saved_format: str = ""
    rivals: Sequence[Predictor] = ()
    """Run beside the machine's own predictor. Not with cores, whose time depends on it."""
    only_branches: bool = False
    """If set, the machine's caches are left out, and so are the places in the source."""
    relayouts: Sequence[Relayout] = ()
    """If there are any, only their data accesses are simulated, as the points of a sweep."""
    calls: bool = False
    better_names: bool = False
    """Than cachegrind's: for inlined library code, stripped code and the libraries' variables."""
    prices: Mapping[str, float] = field(default_factory=dict)
    """With cores, the cycles that each event costs."""
    window: Window | None = None
    stepped: Sequence[Level] = ()
    """The levels that are followed through the window. With none, the predictor is."""

    @property
    def own_parts(self) -> dict[str, OwnPart]:
        policies = [level.policy for level in self.machine.levels]
        predictors = [unit.kind for unit in (self.machine.predictor, *self.rivals) if unit]
        return own_among([*predictors, *(n for p in policies for n in (p.replacement, p.prefetch))])

    @property
    def shapes(self) -> list[Geometry]:
        """Those of all the caches that are simulated."""
        return [*(level.shape for level in self.machine.levels), *self.points]

    @property
    def wants_names(self) -> bool:
        """Whether a user's program should be recorded with `better_names`."""
        is_needed = any(analysis.needs_names for analysis in self.analyses)
        return self.better_names or is_needed or bool(self.machine.cores)

    @property
    def descriptors(self) -> dict[int, int]:
        """The open files that the analyses lend to the simulator."""
        return dict(pair for analysis in self.analyses for pair in analysis.descriptors().items())

    @property
    def _needs_data(self) -> bool:
        return bool(self.explained or self.machine.cores) or any(
            analysis.needs_data for analysis in self.analyses
        )

    @property
    def sweeps_whole_machines(self) -> bool:
        """Whether each point needs a machine of its own. Otherwise one pass serves them all: the
        levels above the swept one run once, and those below it not at all."""
        machine, policy = self.machine, self.machine.policy
        policies = [level.policy for level in machine.levels]
        # The one pass skips uses that none of our policies would notice.
        if machine.cores or is_own(policy.replacement):
            return True
        if any(other.inclusion != "none" or other.replacement == "opt" for other in policies):
            return True
        if machine.policy_level == "D1":
            return bool(machine.victim or policy.prefetch != "none" or machine.obeys_hints)
        has_own_rules = (
            machine.pass_writes and machine.policy_level != "I1" and policy.differences()
        )
        return bool(policy.prefetch != "none" or machine.obeys_hints or has_own_rules)

    def tool_flags(self) -> list[str]:
        only_data = self.points and self.machine.policy_level == "D1"
        recorded = "accesses" if only_data and not self.sweeps_whole_machines else "blocks"
        found = [f"--trace-fd={TRACE_DESCRIPTOR}", f"--record={recorded}"]
        if self.only_branches:
            found.append("--without-data=yes")
        elif not (self.points or self.relayouts):
            found.append("--places=yes")
        if self.better_names:
            found += self._naming_flags()
        found += [flag for analysis in self.analyses for flag in analysis.tool_flags()]
        if self.calls:
            found.append("--calls=yes")
        if table.settings("targets", self.machine):
            found.append("--transfers=yes")
        if self.machine.cores:
            found.append(f"--cores={self.machine.cores}")
        if self.most_instructions:
            found += ["--guard=yes", f"--most-instructions={self.most_instructions}"]
        return [*watching_flags(self.layout), *found]

    def _naming_flags(self) -> list[str]:
        if (self.points or self.relayouts or self.only_branches) and not self.layout.chosen_sites:
            return []
        found = ["--names=yes", "--read-inline-info=yes", "--fullpath-after="]
        if self._needs_data or self.layout.chosen_sites:
            found.append("--allocations=yes")
        if self._needs_data and "shared libraries" not in self.layout.chosen_areas:
            found.append("--library-data=yes")
        return found

    def simulator_words(self) -> list[str]:
        """As c/support/plan.h lists them."""
        parts = [*self._machine_words(), *self._region_words(), *self._analysis_words()]
        parts += [word("own", **settings(part)) for part in self.own_parts.values()]
        return [word("source", format=self.source), *parts]

    def _machine_words(self) -> Iterator[str]:
        machine = self.machine
        yield word("machine", **table.settings("machine", machine), hints=machine.obeys_hints)
        if self.only_branches or self.source == "branches":
            yield from self._branch_words()
            return
        if machine.cores:
            yield word("bus", **table.settings("bus", machine))
        levels = machine.levels
        # Only D1's misses are wanted of them, and no plain level below can change those.
        if self.relayouts and not machine.is_hierarchy:
            levels = levels[:2]
        yield from map(self._cache_word, levels)
        if self.relayouts or (self.points and not self.sweeps_whole_machines):
            return
        if tlb := table.settings("tlb", machine):
            yield word("tlb", **tlb)
        yield from self._branch_words()

    def _branch_words(self) -> Iterator[str]:
        machine = self.machine
        for predictor in (machine.predictor or Predictor(), *self.rivals):
            numbers = {f"n{at}": number for at, number in enumerate(predictor.numbers)}
            yield word("predictor", kind=kind_name(predictor.kind), **numbers)
        if targets := table.settings("targets", machine):
            yield word("targets", **targets)

    def _cache_word(self, level: CacheLevel) -> str:
        policy, machine = level.policy, self.machine
        traffic = int(level.name == machine.policy_level and not self.points)
        if self.relayouts:
            traffic = 0
        elif machine.is_hierarchy or self.source != PIPE:
            traffic = 2
        elif self.points and self.sweeps_whole_machines:
            traffic = int(level.name == machine.policy_level)
        return word(
            "cache",
            name=level.name,
            **_shape(level.shape),
            next=level.next or "",
            replacement=kind_name(policy.replacement),
            seed=policy.seed % 2**64 if policy.replacement == "random" else 0,
            write_through=policy.write_through,
            no_write_allocate=not policy.write_allocate,
            inclusion=_unless_none(policy.inclusion),
            prefetch=_unless_none(kind_name(policy.prefetch)),
            victim=level.victim_lines,
            traffic=traffic,
            counts_memory=not (level.next or machine.has_LL),
        )

    def _region_words(self) -> Iterator[str]:
        layout = self.layout
        if layout.high:
            yield word("image", low=layout.low, high=layout.high, entry=layout.entry)
        yield from (word("site", name=name) for name in layout.chosen_sites)
        if layout.chosen_areas or layout.chosen_sites or any(data.chosen for data in layout.data):
            yield word("only", areas=sum(1 << AREAS.index(n) for n in set(layout.chosen_areas)))
        for data in layout.data:
            if self._needs_data or self.footprint or data.chosen:
                yield word(
                    "region", low=data.low, high=data.high, chosen=data.chosen, element=data.element
                )

    def _analysis_words(self) -> Iterator[str]:
        if self.points:
            level, whole = self.machine.policy_level, self.sweeps_whole_machines
            yield word("sweep", level=level, threads=self.threads, whole=whole)
            yield from (word("point", **_shape(cache)) for cache in self.points)
            return
        if self.relayouts:
            yield from (word("layout", **asdict(relayout)) for relayout in self.relayouts)
            return
        yield word("costs")
        if self.machine.predictor or self.rivals:
            yield word("storage")
        for analysis in self.analyses:
            yield from analysis.words(self)
        for each in self.explained:
            yield word("causes", level=each, samples=self.samples and each == "D1")
        if self.prices:
            yield word("cores", **{_counter(e): repr(cost) for e, cost in self.prices.items()})
            yield word("sharing")
        if self.explains_branches:
            tried = [word("trial", **settings) for _, settings in trials(self.machine)]
            yield from (word("branches", trials=len(tried)), *tried)
        if self.usage and self.source == PIPE:
            yield word("usage")
        if window := self.window:
            yield word("steps", first=window.first, count=window.count, levels=len(self.stepped))
        if self.calls:
            yield word("calls")
        if self.footprint:
            yield word("footprint")
        if self.executed:
            yield word("executed")
        if self.saved_format:
            yield word("save", format=self.saved_format, descriptor=SAVED_DESCRIPTOR)


def watching_flags(layout: Layout) -> list[str]:
    """With these alone, the tool records nothing, and only logs what is not modelled."""
    found = list(valgrind.EXACT_FLAGS)
    if layout.function_entries:
        found.append(f"--linked-entry={layout.entry:#x}")
    return found + [f"--function={address:#x}" for address in layout.function_entries]


def word(part: str, /, **settings: int | str) -> str:
    """What is 0 or empty is left out."""
    given = [
        f"{key}={value if isinstance(value, str) else int(value)}"
        for key, value in settings.items()
        if value
    ]
    return f"{part}:{','.join(given)}" if given else part


def _counter(event: str) -> str:
    """The simulator's name for one of our events."""
    for level, misses in MISSES.items():
        if event in misses:
            return f"{level}.{KINDS_OF_MISS[misses.index(event)]}"
        if event.startswith(f"{level}_"):
            return event.replace("_", ".", 1)
    return f"D1.{event}" if event in LEVEL_EVENTS else event


def _shape(cache: Geometry) -> dict[str, int]:
    return {"size": cache.size, "ways": cache.ways, "line": cache.line}


def _unless_none(name: str) -> str:
    return "" if name == "none" else name
