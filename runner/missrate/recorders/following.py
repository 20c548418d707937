"""--follow: records a program and all that it starts, with simulators for each process.

                 .--> process 1 --> FIFO --> feed --> simulators
    Valgrind ----+--> process 2 --> FIFO --> feed --> simulators
                 `--> "door", where each of them announces its FIFO

c/record/valgrind/follow.c is the other side. A process has one stream, and one more for each exec.
"""

import os
import select
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from missrate.host import files, pool, process
from missrate.model.errors import InputError, MissrateError, ToolError
from missrate.model.partial import Stop
from missrate.model.program import Layout, Program
from missrate.model.units import plural
from missrate.recorders.feeding import PIPE_BYTES, enlarge, feed
from missrate.recorders.program import recording_of
from missrate.recorders.protocol import GRACE_SECONDS, PartialTraceError, Recording
from missrate.tools import valgrind
from missrate.tools.tracer import build
from missrate.tools.tracer.findings import Findings
from missrate.tools.tracer.plan import Plan

MOST_PROCESSES = 1000
MOST_EXECS = 2000
MOST_AT_ONCE = 64
# Each takes five of the 1,024 descriptors that a user usually has.
MOST_SIMULATORS = 128
SECONDS_FOR_A_PLACE = 10
ANNOUNCEMENT_BYTES = 4096


@dataclass
class Stream:
    """What one process did from its fork or an exec, until its end or the next exec."""

    name: str
    words: list[str]
    feeding: Future[list[Findings] | None]
    """For each plan, or None if the stream broke off."""
    children: dict[int, "Process"] = field(default_factory=dict)
    """By the order of their forks."""


@dataclass(eq=False)
class Process:
    parent: "Process | None"
    streams: list[Stream] = field(default_factory=list)
    is_complete: bool = True
    """Whether all of its work was simulated."""

    def family(self) -> list["Process"]:
        """Itself, and then each child's family. Unlike the order of their starts, this repeats."""
        found, waiting = [], [self]
        while waiting:
            found.append(member := waiting.pop())
            for stream in reversed(member.streams):
                waiting += [stream.children[at] for at in sorted(stream.children, reverse=True)]
        return found


def follow(
    program: Program, plans: Sequence[Plan], layout_of: Callable[[Path], Layout]
) -> tuple[Recording, list[Process]]:
    """`layout_of` says what to count in an executable. A partial run's error is not raised, but
    returned in the recording."""
    asked = dict.fromkeys(flag for plan in plans for flag in plan.tool_flags())
    flags = [flag for flag in asked if not flag.startswith("--trace-fd=")]
    library = build.library(program.bits)

    def own_flags(executable: Path) -> list[str]:
        for_it = replace(plans[0], layout=layout_of(executable)).tool_flags()
        return [flag for flag in for_it if flag not in asked]

    with files.scratch_folder() as scratch, pool.Pool(MOST_AT_ONCE + 1) as threads:
        (folder := scratch / "processes").mkdir()
        os.mkfifo(folder / "door")
        flags += ["--trace-children=yes", f"--follow={folder}"]
        tree = _Tree(folder, plans, program.timeout + GRACE_SECONDS, threads, own_flags)
        running = threads.submit(
            valgrind.run,
            program,
            "tracer",
            flags,
            scratch,
            library=library,
            follows=True,
            keeps_partial=True,
        )
        try:
            for texts in _announcements(folder / "door", running.done, tree.check):
                tree.admit(*texts)
            outcome = running.result()
        except MissrateError:
            # The recorder may only have noticed that a simulator had stopped.
            tree.check()
            raise
        finally:
            tree.is_over = True
        processes = tree.finished()
    recording = recording_of(outcome)._replace(redirection=" # and each process's stream")
    if not any(stream.feeding.result() for member in processes for stream in member.streams):
        raise outcome.stop.error or ToolError(f"Nothing was recorded. {outcome.finished.errors}")
    lacking = sum(not member.is_complete for member in processes)
    lacking += max(recording.log.count("tracer: forked\n") + 1 - len(processes), 0)
    if lacking:
        why = (
            f"Work of {plural(lacking, 'process', 'processes')} is missing. That happens to one "
            "that gets SIGKILL, changes its user, or starts a program of another word size."
        )
        stop = recording.stop
        recording = recording._replace(stop=Stop(f"{stop.why} {why}".strip(), stop.error))
    return recording, processes


def _announcements(
    door: Path, has_ended: Callable[[], bool], check: Callable[[], None]
) -> Iterator[list[str]]:
    # Open for writing too, so that the FIFO does not end between two writers.
    with os.fdopen(os.open(door, os.O_RDWR), "rb", 0) as opened:
        while not has_ended():
            check()
            if _has_news(opened.fileno()):
                yield os.fsdecode(opened.read(ANNOUNCEMENT_BYTES).rstrip(b"\0")).split("\0")


def _has_news(descriptor: int) -> bool:
    process.raise_if_stopping()
    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)
    return bool(waiting.poll(1000 * process.LONGEST_SLEEP))


@dataclass
class _Tree:
    """The processes that have announced themselves so far."""

    folder: Path
    plans: Sequence[Plan]
    seconds: float
    threads: pool.Pool
    own_flags: Callable[[Path], list[str]]
    is_over: bool = False
    """Whether every process has ended."""
    processes: list[Process] = field(default_factory=list)
    by_id: dict[str, Process] = field(default_factory=dict)
    by_name: dict[str, tuple[Process, Stream]] = field(default_factory=dict)
    unfinished: list[Future[list[Findings] | None]] = field(default_factory=list)

    def admit(self, name: str, parent: str, fork: str, executable: str, *words: str) -> None:
        process_id = name.partition(".")[0]
        if parent or not self.processes:
            forker, forked_in = self.by_name[parent] if parent else (None, None)
            self.by_id[process_id] = Process(forker)
            self.processes.append(self.by_id[process_id])
            if forked_in:
                forked_in.children[int(fork)] = self.by_id[process_id]
        if not parent:
            flags = self.own_flags(Path(executable))
            (self.folder / f"{name}.flags").write_bytes(os.fsencode("\0".join(flags)))
        self._wait_for_a_place()
        stream = Stream(name, list(words), self.threads.submit(self._simulate, name))
        self.by_id[process_id].streams.append(stream)
        self.by_name[name] = self.by_id[process_id], stream
        self.unfinished.append(stream.feeding)

    def check(self) -> None:
        """Raises the error of a simulator that failed."""
        for feeding in [feeding for feeding in self.unfinished if feeding.done()]:
            self.unfinished.remove(feeding)
            feeding.result()

    def finished(self) -> list[Process]:
        for member in self.processes:
            found = [pool.result(stream.feeding) for stream in member.streams]
            # A last stream that ended for an exec should have had another after it.
            is_lost = (self.folder.parent / f"earlier-log.{member.streams[-1].name}").exists()
            member.is_complete = all(found) and not is_lost
        return self.processes[0].family() if self.processes else []

    def _wait_for_a_place(self) -> None:
        if (
            len(self.processes) > MOST_PROCESSES
            or len(self.by_name) - len(self.processes) >= MOST_EXECS
        ):
            raise InputError(
                f"--follow takes up to {MOST_PROCESSES:,} processes and {MOST_EXECS:,} execs, and "
                "the program made more. Measure a part of its work."
            )
        most = min(MOST_AT_ONCE, MOST_SIMULATORS // len(self.plans))
        deadline = time.monotonic() + SECONDS_FOR_A_PLACE
        while len(self.unfinished) >= most:
            if time.monotonic() > deadline:
                fewer = ", or fewer machines" if most < MOST_AT_ONCE else ""
                raise InputError(
                    f"--follow takes up to {most} processes at once, and the program has more. "
                    f"Give it fewer workers{fewer}."
                )
            process.raise_if_stopping()
            time.sleep(process.LONGEST_SLEEP / 10)
            self.check()

    def _simulate(self, name: str) -> list[Findings] | None:
        with suppress(PartialTraceError):
            return feed(_Fifo(self.folder / name, self.seconds, lambda: self.is_over), self.plans)[
                1
            ]
        return None


@dataclass(frozen=True)
class _Fifo:
    """A recorder that hands on what a process writes."""

    path: Path
    seconds: float
    is_over: Callable[[], bool]

    def record(self, flags: Sequence[str], stream: int) -> Recording:
        with os.fdopen(os.open(self.path, os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as source:
            enlarge(source.fileno())
            while True:
                # A process that was killed may never have opened its end.
                was_over = self.is_over()
                if not (_has_news(source.fileno()) or was_over):
                    continue
                if not (chunk := memoryview(source.read(PIPE_BYTES) or b"")):
                    return Recording("")
                while chunk:
                    chunk = chunk[os.write(stream, chunk) :]

    def reworded(self, error: MissrateError) -> MissrateError:
        return error
