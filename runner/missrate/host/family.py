"""Finds and stops every process that a program started, even one that has left its session.

The program gets a number of its own as its limit on file locks. Linux has ignored that limit since
2003, but still hands it down through fork, exec and setsid. So the number marks the whole family,
and changes nothing that the program does.
"""

import contextlib
import ctypes
import os
import resource
import signal
import time
from collections.abc import Callable
from pathlib import Path

# Valgrind writes its counts if a signal ends the program. Hardly any program catches the first of
# these, so as a rule no code of its own runs after the time limit.
LAST_SIGNALS = (signal.SIGVTALRM, signal.SIGTERM)
SECONDS_FOR_EACH_SIGNAL = 3
# Processes are idle once they have had less than this share of a core for this long.
IDLE_SHARE, IDLE_SECONDS = 0.05, 2

_RLIMIT_LOCKS = 10
_libc = ctypes.CDLL(None)

Pause = Callable[[], None]


class Family:
    def __init__(self, warns: bool = False, waits: bool = False) -> None:
        self.warns = warns
        """Whether its processes get LAST_SIGNALS before they are killed."""
        self.waits = waits
        """Whether the others may finish their work after the first process has ended."""
        self.left_idle = 0
        """How many of those were stopped because they did nothing more."""
        self._mark = 1 << 62 | int.from_bytes(os.urandom(7), "little")

    def marking_flags(self) -> list[str]:
        """For prlimit. There are none if an administrator has capped that limit."""
        is_free = resource.getrlimit(_RLIMIT_LOCKS)[1] == resource.RLIM_INFINITY
        return [f"--locks={self._mark}:"] if is_free else []

    def wind_up(self, timed_out: bool, deadline: float, pause: Pause) -> bool:
        """Due when the first process has ended or the time is up. Returns whether it is up."""
        if self.waits and not timed_out:
            timed_out = self._wait_while_busy(deadline, pause)
        if self.left_idle or (timed_out and self.warns):
            for number in LAST_SIGNALS:
                self._ask_to_stop(number, pause)
        return timed_out

    def kill(self) -> None:
        killed: set[int] = set()
        while found := self._members() - killed:
            _send(signal.SIGKILL, found)
            killed |= found

    def _wait_while_busy(self, deadline: float, pause: Pause) -> bool:
        since, before = time.monotonic(), self._living()
        # A second look, since a process may fork and end while the first goes by.
        while living := self._living() or self._living():
            if (now := time.monotonic()) > deadline:
                return True
            if now > since + IDLE_SECONDS:
                used = sum(seconds - before.get(pid, 0) for pid, seconds in living.items())
                if used < IDLE_SHARE * IDLE_SECONDS and before.keys() == living.keys():
                    self.left_idle = len(living)
                    break
                since, before = now, living
            pause()
        return False

    def _ask_to_stop(self, number: int, pause: Pause) -> None:
        told: set[int] = set()
        deadline = time.monotonic() + SECONDS_FOR_EACH_SIGNAL
        while (living := set(self._living())) and time.monotonic() < deadline:
            _send(number, living - told)
            told |= living
            pause()

    def _members(self) -> set[int]:
        limits = (ctypes.c_uint64 * 2)()
        return {
            pid
            for pid in map(int, filter(str.isdigit, os.listdir("/proc")))  # noqa: PTH208
            if _libc.prlimit(pid, _RLIMIT_LOCKS, None, limits) == 0 and limits[0] == self._mark
        }

    def _living(self) -> dict[int, float]:
        """With the seconds of CPU time that each has had."""
        found = {}
        for pid in self._members():
            with contextlib.suppress(OSError):
                state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
                user_ticks, system_ticks, threads = (int(fields[at]) for at in (10, 11, 16))
                if state != b"Z" or threads > 1:
                    found[pid] = (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")
        return found


def _send(number: int, pids: set[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
