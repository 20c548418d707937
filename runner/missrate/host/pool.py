"""Threads whose programs stop with their caller's, and waiting that a Ctrl-C can end."""

import contextvars
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import ParamSpec, TypeVar

from missrate.host import process

Arguments = ParamSpec("Arguments")
Done = TypeVar("Done")


class Pool:
    """An error that leaves its `with` block kills the programs of its work, and no others.

    A pool made by another pool's work is part of that work, and stops with it.
    """

    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads)
        self._team = process.Team(within=process.current_team.get())

    def submit(
        self, work: Callable[Arguments, Done], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Done]:
        context = contextvars.copy_context()
        context.run(process.current_team.set, self._team)
        return self._threads.submit(lambda: context.run(work, *args, **kwargs))

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error:
            self._team.stop()
        try:
            self._threads.shutdown(cancel_futures=bool(error))
        finally:
            self._team.stop()


def as_they_end(
    futures: Sequence[Future[Done]], meanwhile: Callable[[], None] = lambda: None
) -> Iterator[Future[Done]]:
    """Calls `meanwhile` several times a second while it waits."""
    ended: SimpleQueue[Future[Done]] = SimpleQueue()
    for future in futures:
        future.add_done_callback(ended.put)
    return (_next_of(ended, meanwhile) for _ in range(len(futures)))


def result(future: Future[Done]) -> Done:
    """In place of future.result(), which can sleep through a Ctrl-C."""
    return next(as_they_end([future])).result()


def _next_of(ended: SimpleQueue[Future[Done]], meanwhile: Callable[[], None]) -> Future[Done]:
    while True:
        with suppress(Empty):
            return ended.get(timeout=process.LONGEST_SLEEP)
        meanwhile()
