"""The arguments of the tracer's two halves, and the meaning of what the simulator prints."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from missrate.model.explanation import Eviction, Explanation, Outcomes, Samples
from missrate.model.geometry import LEVELS, Geometry, Replacement
from missrate.model.machine import Machine
from missrate.model.program import AREAS, Layout
from missrate.tools import valgrind

TRACE_DESCRIPTOR = 7


@dataclass(frozen=True)
class Plan:
    """With points, a sweep of the machine's policy_level. Without, the machine in detail."""

    machine: Machine
    layout: Layout = field(default_factory=Layout)
    points: Sequence[Geometry] = ()
    threads: bool = False
    explain: bool = False
    footprint: bool = False
    addresses: bool = False
    most_instructions: int = 0
    """If set, the program is graded code: the tool also refuses what c/tracer/tool/guard.c does."""

    def tool_flags(self) -> list[str]:
        found = [*valgrind.EXACT_FLAGS, f"--trace-fd={TRACE_DESCRIPTOR}"]
        found += ["--fetches=yes"] * (not self.points or self.machine.policy_level != "D1")
        found += ["--sites=yes"] * (not self.points)
        if self.most_instructions:
            found += ["--guard=yes", f"--most-instructions={self.most_instructions}"]
        if entries := self.layout.function_entries:
            found += [f"--linked-entry={self.layout.entry:#x}"]
            found += [f"--function={address:#x}" for address in entries]
        return found

    def simulator_words(self) -> list[str]:
        """As c/tracer/simulator/plan.h lists them."""
        machine, layout, policy = self.machine, self.layout, self.machine.policy
        replacement = get_args(Replacement).index(policy.replacement)
        words = [_word(level, *_shape(machine.cache(level))) for level in LEVELS]
        words += [
            _word("studied", LEVELS.index(machine.policy_level)),
            _word(
                "policy", replacement, policy.write_through, not policy.write_allocate, policy.seed
            ),
            _word("image", layout.low, layout.high, layout.entry),
            _word("chosen", sum(1 << AREAS.index(name) for name in set(layout.chosen_areas))),
        ]
        switches = ("threads", "explain", "footprint", "addresses")
        words += [f"{name}=1" for name in switches if getattr(self, name)]
        words += [_word("point", *_shape(cache)) for cache in self.points]
        named = self.explain or self.footprint
        return words + [
            _word("region", each.low, each.high, each.chosen)
            for each in layout.data
            if named or each.chosen
        ]

    def region_names(self) -> list[str]:
        return [*AREAS, *(each.name for each in self.layout.data)]


def _shape(cache: Geometry) -> tuple[int, int, int]:
    return cache.size, cache.ways, cache.line


def _word(name: str, *numbers: int) -> str:
    return f"{name}={','.join(str(int(number)) for number in numbers)}"


def read_explanation(printed: dict[str, Any], plan: Plan, names: Sequence[str] = ()) -> Explanation:
    """Regions that share a name, such as two files' static `table`, are shown as one."""
    names = names or plan.region_names()
    rows: dict[str, list[list[int]]] = {}
    for region, *numbers in printed["regions"]:
        rows.setdefault(names[region], []).append(numbers)

    pairs: dict[tuple[str, str], Eviction] = {}
    for part, column in (("evictions", "lines"), ("conflicts", "conflict_misses")):
        for evictor, victim, count in printed[part]:
            key = names[evictor], names[victim]
            pair = pairs.setdefault(key, Eviction(evictor=key[0], victim=key[1]))
            setattr(pair, column, getattr(pair, column) + count)

    reuse, within = [], 0
    for lines, count in printed["distances"]:
        within += count
        reuse.append((lines, within))
    time, address, region, outcome = (list(column) for column in _columns(printed["samples"], 4))
    return Explanation(
        symbols={
            name: _outcomes([sum(column) for column in _columns(parts, 4)])
            for name, parts in rows.items()
        },
        addresses={each.name: each.low for each in plan.layout.data if each.name in rows},
        sets=[_outcomes(numbers) for numbers in printed["sets"]],
        evictions=sorted(
            pairs.values(), key=lambda e: (-e.conflict_misses, -e.lines, e.evictor, e.victim)
        ),
        reuse=reuse,
        samples=Samples(
            time=time, address=address, symbol=[names[each] for each in region], outcome=outcome
        ),
    )


def _columns(rows: Sequence[Sequence[int]], width: int) -> list[list[int]]:
    return [[row[column] for row in rows] for column in range(width)]


def _outcomes(numbers: Sequence[int]) -> Outcomes:
    cold, capacity, conflict, hits = numbers
    return Outcomes(cold=cold, capacity=capacity, conflict=conflict, hits=hits)
