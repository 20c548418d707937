"""Event counts, under cachegrind's names. An event that was not counted is absent, never 0."""

from collections.abc import Iterable

Counts = dict[str, int]

EVENTS = {
    "Ir": "instructions",
    "I1mr": "I1 misses",
    "ILmr": "LL instruction misses",
    "Dr": "data reads",
    "D1mr": "D1 read misses",
    "DLmr": "LL read misses",
    "Dw": "data writes",
    "D1mw": "D1 write misses",
    "DLmw": "LL write misses",
    "Bc": "conditional branches",
    "Bcm": "conditional mispredicts",
    "Bi": "indirect branches",
    "Bim": "indirect mispredicts",
}

# Only the tracer counts these. They belong to the cache under study.
TRACER_EVENTS = {
    "evictions": "evictions",
    "writebacks": "write-backs",
    "writethroughs": "writes passed through",
    "cold": "cold misses",
    "capacity": "capacity misses",
    "conflict": "conflict misses",
}

INSTRUCTIONS = ("Ir",)
DATA_ACCESSES = ("Dr", "Dw")
D1_MISSES = ("D1mr", "D1mw")
FIRST_LEVEL_MISSES = ("I1mr", "D1mr", "D1mw")
LL_MISSES = ("ILmr", "DLmr", "DLmw")
BRANCHES = ("Bc", "Bi")
MISPREDICTS = ("Bcm", "Bim")


WITHOUT_CACHES = (*INSTRUCTIONS, *DATA_ACCESSES, *BRANCHES, *MISPREDICTS)


def total(counts: Counts, events: Iterable[str]) -> int | None:
    try:
        return sum(counts[event] for event in events)
    except KeyError:
        return None
