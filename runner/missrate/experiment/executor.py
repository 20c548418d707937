"""Runs independent jobs side by side and reports progress."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import TypeVar

from missrate.host import probe
from missrate.host.pool import Pool, as_they_end
from missrate.tools.progress import Running, describe, watched

Item = TypeVar("Item")
Done = TypeVar("Done")

Progress = Callable[[str, int, int], None]
"""Told the stage's name, the jobs done and the jobs in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Executor:
    """Threads suffice: the work is done by the programs that they start."""

    jobs: int = field(default_factory=probe.core_count)
    progress: Progress = no_progress

    def map(self, stage: str, work: Callable[[Item], Done], items: Sequence[Item]) -> list[Done]:
        with closing(self.as_done(stage, work, items)) as results:
            done = dict(results)
        return [done[index] for index in range(len(items))]

    def as_done(
        self, stage: str, work: Callable[[Item], Done], items: Sequence[Item]
    ) -> Generator[tuple[int, Done], None, None]:
        """Yields each item's index and result. The first failure stops this call's others."""
        runs: list[Running] = []
        done = 0

        def watched_work(item: Item) -> Done:
            watched.set(runs)
            return work(item)

        def show_how_far() -> None:
            if self.progress is not no_progress and (how_far := describe(runs)):
                self.progress(f"{stage}: {how_far}", done, len(items))

        self.progress(stage, 0, len(items))
        with Pool(self.jobs) as pool:
            indexes = {pool.submit(watched_work, item): index for index, item in enumerate(items)}
            for future in as_they_end(list(indexes), show_how_far):
                yield indexes.pop(future), future.result()
                done += 1
                self.progress(stage, done, len(items))

    def one_at_a_time(self) -> "Executor":
        """For native timing, which other jobs would disturb."""
        return Executor(1, self.progress)
