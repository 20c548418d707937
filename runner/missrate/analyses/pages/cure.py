"""Judges the trials of huge pages, and words the advice."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from missrate.analyses.base import Traced
from missrate.analyses.pages.reading import Counted, Moved, trial_misses
from missrate.analyses.pages.result import HugePageTrial
from missrate.analysis import words
from missrate.analysis.advice.choice import LEAST_MISS_RATE, LEAST_SAVED, LEAST_SAVED_SHARE
from missrate.analysis.grouping import grouped
from missrate.model.advice import Advice, round_up
from missrate.model.result import Measurement
from missrate.model.units import HUGE_PAGE, format_bytes
from missrate.model.usage import SITE, title_of
from missrate.tools.tracer.notices import Notices

# A prediction may be this far out: by a share of itself, or by a few misses.
TOLERANCE, FEW_MISSES = 0.05, 6
# Data with no more than this share of the predicted misses is not worth a change.
NEGLIGIBLE_SHARE = 0.01


class Large(NamedTuple):
    """A variable, or the large heap blocks of one line."""

    name: str
    region: int
    objects: Sequence[Moved]

    @property
    def misses(self) -> int:
        return sum(moved.misses for moved in self.objects)

    @property
    def is_on_heap(self) -> bool:
        return bool(SITE.fullmatch(self.name))


def judged(counted: Counted, run: Traced) -> tuple[HugePageTrial | None, list[Advice]]:
    names = run.findings.region_names()
    by_region = grouped((moved.region, moved) for moved in counted.moved)
    large = [Large(names[region], region, objects) for region, objects in by_region.items()]
    chosen = _worth_moving(large, min(trial_misses(counted, set()), default=0))
    if not chosen:
        return None, []
    tried = trial_misses(counted, by_region.keys() - {data.region for data in chosen})
    trial = HugePageTrial(data=[data.name for data in chosen], fewest=min(tried), most=max(tried))
    trial.why_not_advised = next(_objections(trial, chosen, run), "")
    return trial, [] if trial.why_not_advised else [_advice(chosen, tried[0], run)]


def _worth_moving(large: Sequence[Large], predicted: int) -> list[Large]:
    """The worst first."""
    chosen = sorted(large, key=lambda data: -data.misses)
    allowance = max(FEW_MISSES // 2, NEGLIGIBLE_SHARE * predicted)
    while chosen and chosen[-1].misses <= allowance:
        allowance -= chosen.pop().misses
    return chosen


def _objections(trial: HugePageTrial, chosen: Sequence[Large], run: Traced) -> Iterator[str]:
    counts = run.measurement.counts
    misses, accesses = counts["TLB_misses"], counts["Dr"] + counts["Dw"]
    least = max(LEAST_SAVED, LEAST_SAVED_SHARE * misses, LEAST_MISS_RATE * accesses)
    if misses - trial.most < least:
        yield "that saves too little"
    for data in chosen:
        if data.is_on_heap and (obstacle := _obstacle(data, run.notices)):
            yield obstacle
    if trial.most - trial.fewest > max(FEW_MISSES, TOLERANCE * trial.fewest):
        yield "the count depends on where the system would put the pages"


def _obstacle(data: Large, notices: Notices) -> str:
    """Why a line's blocks cannot be allocated as the trials took them to be."""
    first = notices.blocks.get(data.name)
    if not first or any(moved.is_one_of_many for moved in data.objects):
        return f"{data.name} allocates again and again, which the trial cannot follow"
    # The recorder lists no returns for posix_memalign, whoever calls it.
    if not first.returns and first.allocator != "posix_memalign":
        return f"a library allocates {title_of(data.name)}"
    if first.allocator.startswith("mmap") and notices.times("shared-memory"):
        return f"{title_of(data.name)} may be shared memory, which madvise does not change"
    return ""


def _advice(chosen: Sequence[Large], predicted: int, run: Traced) -> Advice:
    measurement = run.measurement
    assert measurement.machine and measurement.machine.TLB and measurement.explanation
    blocks = [data for data in chosen if data.is_on_heap]
    steps = [_for_blocks(blocks, run)] if blocks else []
    steps += [_for_variable(data.name) for data in chosen if not data.is_on_heap]
    tlb, misses = measurement.machine.TLB, measurement.counts["TLB_misses"]
    share = words.part(sum(data.misses for data in chosen), misses)
    size = sum(moved.size for data in chosen for moved in data.objects)
    usage = measurement.explanation.usage.get(chosen[0].name)
    return Advice(
        kind="huge-pages",
        data=chosen[0].name,
        file=usage.file if usage else "",
        line=usage.line if usage else 0,
        bytes=HUGE_PAGE,
        change=f"To miss the TLB less, use huge pages. {'. '.join(steps)}",
        evidence=f"This data has {share} of the TLB's misses. It takes {format_bytes(size)}, and "
        f"the TLB reaches {format_bytes(tlb.entries * tlb.page)}. These counts are the TLB's "
        "misses, not D1's, and assume that Linux grants the huge pages.",
        misses_now=misses,
        misses_predicted=predicted,
    )


def _for_blocks(blocks: Sequence[Large], run: Traced) -> str:
    titles = [_title(data, run.measurement) for data in blocks]
    sizes = {round_up(moved.size, HUGE_PAGE) for data in blocks for moved in data.objects}
    size = f"{min(sizes) >> 20} << 20" if len(sizes) == 1 else "size"
    # 2048 << 20 is too large for an int.
    size = size.replace(" <<", "L <<") if min(sizes) >> 31 else size
    text = f"Allocate {words.listed(titles, len(titles))} with aligned_alloc(2 << 20, {size})"
    if len(sizes) > 1:
        text += ", with the size rounded up to a multiple of 2 MiB"
    text += f", and call madvise(block, {size}, MADV_HUGEPAGE) before the block's first use"
    allocators = {run.notices.blocks[data.name].allocator for data in blocks}
    if allocators & {"calloc", "mmap", "mmap64"}:
        text += ". Then fill it with zeros, if the program needs them"
    if allocators & {"new", "mmap", "mmap64"}:
        text += ". Release it with free"
    if "new" in allocators:
        text += "; a std::vector needs an allocator that does all this"
    return text


def _title(data: Large, measurement: Measurement) -> str:
    usage = measurement.explanation.usage.get(data.name) if measurement.explanation else None
    if usage and usage.blocks == 1:
        return title_of(data.name)
    smallest = min(moved.size for moved in data.objects)
    return f"each block of {smallest:,} bytes or more from {data.name}"


def _for_variable(name: str) -> str:
    return (
        f"Declare {name} with __attribute__((aligned(2 << 20))), and call "
        f"madvise(&{name}, sizeof {name}, MADV_HUGEPAGE) before its first use"
    )
