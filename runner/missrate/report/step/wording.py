"""What is said about a window, and about the machine that it runs on."""

from collections import Counter

from missrate.analyses.causes.findings import is_plain_lru
from missrate.analysis import words
from missrate.analysis.steps import accesses, window_counts
from missrate.model.counts import Counts
from missrate.model.explanation import CAUSES, OTHER_CAUSES
from missrate.model.geometry import Geometry
from missrate.model.machine import Machine
from missrate.model.predictor import Predictor
from missrate.model.result import Measurement
from missrate.model.steps import Steps
from missrate.model.units import plural

HOW_CAUSES_ARE_JUDGED = (
    "Causes are judged against a fully associative LRU cache of the same size that never "
    "prefetches. A miss that is not cold is a capacity miss if that cache would miss too, and a "
    "conflict miss if it would hit."
)
_EVENTS = {
    "upgrades": "Others may share the line, so the write first claims it on the bus: an upgrade.",
    "transfers": "Another core has the line dirty, and passes it over.",
    "true_sharing": "This is true sharing: another core wrote these very bytes.",
    "false_sharing": "This is false sharing: the others wrote only other bytes of the line.",
    "bus_writebacks": "A dirty line is written back over the bus.",
    "writethroughs": "The write is passed on to the level below.",
    "prefetches_used": "A prefetch had brought the line early.",
    "TLB_misses": "The TLB misses.",
}


def meanings(machine: Machine) -> dict[str, str]:
    """What each cause says of a miss. It is judged against plain LRU, whatever the cache does."""
    policy, judge = machine.policy_of("D1"), "a fully associative LRU cache of this size"
    conflict = f"{judge} would still have the line"
    if policy.prefetch != "none":
        conflict += ", if it did not prefetch"
    elif machine.D1.sets == 1 and policy.replacement != "lru":
        blamed = words.setting("replacement", policy.replacement)
        conflict = f"LRU would still have the line, but {blamed} evicted it"
    return {
        "cold": "the line has never been in this cache",
        "capacity": f"{judge} would have lost the line too",
        "conflict": conflict,
        "invalidated": "a flush or an inclusive level below took the line away",
        "coherence": "another core's write took the line away",
    }


def remarks(tally: Counts) -> list[str]:
    """On what a step counted, besides hits, misses and victims."""
    return [text for event, text in _EVENTS.items() if event in tally]


def describe_machine(steps: Steps, machine: Machine) -> str:
    if steps.of_branches:
        return f"Predictor: {machine.predictor or Predictor()}"
    levels = dict.fromkeys(cache.level for cache in steps.caches)
    shapes = [f"{level}: {machine.cache(level).in_words()}" for level in levels]
    features = machine.features()
    if machine.policy.replacement == "lru" and machine.D1.ways > 1:
        features.insert(0, "LRU replacement")
    return "; ".join(shapes + features)


def describe_fields(shape: Geometry, word: int) -> str:
    offset, index = (shape.line // word).bit_length() - 1, shape.sets.bit_length() - 1
    return (
        f"From the right, {'a word' if word > 1 else 'an'} address has {plural(offset, 'bit')} of "
        f"offset and {plural(index, 'bit')} of set; the rest is the tag."
    )


def describe_window(measurement: Measurement) -> str:
    """Empty if it is the whole run."""
    steps, counts = measurement.steps, measurement.counts
    assert steps
    whole = counts["Bc"] if steps.of_branches else counts["Dr"] + counts["Dw"]
    if len(steps.steps) == whole:
        return ""
    noun = "branches" if steps.of_branches else "accesses"
    return (
        f"These are {noun} {steps.first:,} to {steps.first + len(steps.steps) - 1:,} of "
        f"{whole:,}. Choose others with --first and --count."
    )


def findings(steps: Steps, machine: Machine) -> list[str]:
    counts, total = window_counts(steps), len(steps.steps)
    if steps.of_branches:
        branches = plural(total, "branch", "branches")
        return [
            f"The predictor guesses {counts['Bcm']:,} of {branches} wrong "
            f"({counts['Bcm'] / total:.1%})."
        ]
    misses = counts["D1mr"] + counts["D1mw"]
    causes = [f"{counts[c]:,} {c}" for c in (*CAUSES, *OTHER_CAUSES) if counts[c]]
    said = (
        f"{plural(total, 'access', 'accesses')}: {plural(total - misses, 'hit')} and "
        f"{plural(misses, 'miss', 'misses')} in D1, a miss rate of {misses / total:.1%}."
    )
    found = [f"{said} By cause: {', '.join(causes)}." if causes else said]
    if counts["false_sharing"]:
        found.append(
            f"False sharing causes {plural(counts['false_sharing'], 'miss', 'misses')}: the cores "
            "use different bytes of one line."
        )
    if counts["conflict"] and not is_plain_lru(machine):
        found.append(HOW_CAUSES_ARE_JUDGED)
    return found + _crowded_set(steps, counts["conflict"])


def _crowded_set(steps: Steps, conflicts: int) -> list[str]:
    if conflicts < 2 or steps.caches[0].shape.sets == 1:
        return []
    by_set = Counter(access.set for access in accesses(steps) if access.cause == "conflict")
    ((worst, times),) = by_set.most_common(1)
    if 2 * times <= conflicts:
        return []
    return [f"Set {worst} is fought over: it has {times:,} of the {conflicts:,} conflict misses."]
