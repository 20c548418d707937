"""Gives each of perf's events its usual name, whatever perf or the processor called it."""

import re
from collections.abc import Mapping

from missrate.model.result import Counter

_USUAL = ("cycles", "instructions", "branches", "branch-misses", "cache-references", "cache-misses")
_USUAL_CACHE = ("L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads", "LLC-load-misses")
_SPELLINGS = {name.lower(): name for name in (*_USUAL, *_USUAL_CACHE)} | {
    "cpu-cycles": "cycles",
    "branch-instructions": "branches",
    "cs": "context-switches",
    "faults": "page-faults",
    "migrations": "cpu-migrations",
}
# Intel's cpu_core and cpu_atom, and Arm's and Apple's names for their kinds.
_KIND_OF_CORE = re.compile(r"cpu(_\w+)?|armv\d\w*|apple_\w+_pmu")


def usual_name(event: str) -> str:
    """`cycles` for cpu-cycles, and for cpu_core/cycles."""
    name = event.rpartition("/")[2]
    return _SPELLINGS.get(name.lower(), name)


def vendor_of(processor: str) -> str:
    return next((vendor for vendor in ("Intel", "AMD") if vendor in processor), "")


def with_usual_names(counters: Mapping[str, Counter]) -> dict[str, Counter]:
    """Adds a copy of each counter that has another name.

    Each kind of core scales its count up to the whole run, so their sum would count the run twice.
    The kind that ran most stands for the processor, in every event, so that ratios hold.
    """
    busiest = _busiest_kind(counters)
    found = dict(counters)
    for event, counter in counters.items():
        place, slash, _ = event.rpartition("/")
        name = f"{place}{slash}{usual_name(event)}"
        found.setdefault(name, counter.model_copy(update={"copy_of": event}))
        if place and place == busiest:
            core = "" if place == "cpu" else place
            copy = counter.model_copy(update={"copy_of": event, "core": core})
            found.setdefault(usual_name(event), copy)
    return found


def _busiest_kind(counters: Mapping[str, Counter]) -> str:
    time_counted: dict[str, float] = {}
    for event, counter in counters.items():
        if _KIND_OF_CORE.fullmatch(kind := event.rpartition("/")[0]):
            shares = counter.percents_running or [counter.percent_running] * len(counter.samples)
            time_counted[kind] = max(time_counted.get(kind, 0), sum(shares))
    return max(time_counted, key=lambda kind: (time_counted[kind], kind == "cpu_core"), default="")
