"""The advice of `--explain`."""

from missrate.model.advice import MOST_PIECES, Advice
from missrate.model.result import Measurement
from missrate.report.document import Block, Note, Section, Tip

_METHOD = (
    "Each change was tried by itself, in a second run with the addresses moved or put in the new "
    "order. The numbers are D1 misses of all that was counted. A compiler may treat the changed "
    "source otherwise, so measure it too."
)


def section(measurement: Measurement) -> Section:
    blocks: list[Block] = [_tip(each) for each in measurement.advice]
    for_caches = [advice for advice in measurement.advice if advice.kind != "huge-pages"]
    if any(advice.misses_predicted is not None for advice in for_caches):
        blocks.append(Note(_METHOD))
    if len(for_caches) == MOST_PIECES:
        blocks.append(Note(f"Only the best {MOST_PIECES} pieces of advice are given."))
    return Section("Advice", blocks, in_terminal=True)


def _tip(advice: Advice) -> Tip:
    outcome = "the gain was not simulated"
    if advice.misses_predicted is not None:
        noun = "TLB misses" if advice.kind == "huge-pages" else "misses"
        outcome = f"{advice.misses_now:,} {noun} become {advice.misses_predicted:,}"
    place = f"At {advice.file}:{advice.line}: " if advice.line else "Why: "
    return Tip(advice.change, outcome, place + advice.evidence)
