"""Runs a program under cachegrind."""

from dataclasses import dataclass

from missrate.host import files, pool
from missrate.model.errors import MissrateError
from missrate.model.geometry import LEVELS
from missrate.model.machine import Machine
from missrate.model.partial import Stop
from missrate.model.profile import Profile
from missrate.model.program import Program
from missrate.tools import valgrind


@dataclass(frozen=True)
class Simulated:
    profile: Profile
    stdout: bytes
    commands: list[str]
    stop: Stop


def simulate(program: Program, machine: Machine, keeps_partial: bool = False) -> Simulated:
    valgrind.check_supported(program, "cachegrind")
    caches = {level: machine.cache(level) for level in LEVELS}
    with files.scratch_folder() as scratch:
        flags = [
            "--cache-sim=yes",
            "--branch-sim=yes",
            *valgrind.EXACT_FLAGS,
            *(f"--{level}={c.size},{c.ways},{c.line}" for level, c in caches.items()),
            f"--cachegrind-out-file={scratch}/cachegrind.out",
        ]
        with pool.Pool(1) as aside:
            running = aside.submit(
                valgrind.run, program, "cachegrind", flags, scratch, keeps_partial=keeps_partial
            )
            # The reader needs numpy, which takes as long to import as a small program to run.
            from missrate.tools.cachegrind_file import LARGEST_PROFILE, parse_profile

            outcome = pool.result(running)
        content = files.read_left_behind(scratch / "cachegrind.out", LARGEST_PROFILE)
    stop = outcome.stop
    if not content:
        raise stop.error or valgrind.replaced_itself()
    try:
        profile = parse_profile(content, "cachegrind's profile")
    except MissrateError as error:
        # It may have been killed while it wrote.
        raise stop.error or error from None
    if stop.error and not profile.counts["Ir"]:
        raise stop.error
    return Simulated(profile, outcome.finished.stdout, [outcome.command], stop)
