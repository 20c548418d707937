"""Runs a program under cachegrind."""

from dataclasses import dataclass

from missrate.host import files, pool
from missrate.model.geometry import LEVELS
from missrate.model.machine import Machine
from missrate.model.profile import Profile
from missrate.model.program import Program
from missrate.tools import valgrind


@dataclass(frozen=True)
class Simulated:
    profile: Profile
    stdout: bytes
    commands: list[str]


def simulate(program: Program, machine: Machine) -> Simulated:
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
            running = aside.submit(valgrind.run, program, "cachegrind", flags, scratch)
            # The reader needs numpy, which takes as long to import as a small program to run.
            from missrate.tools.cachegrind_file import LARGEST_PROFILE, parse_profile

            outcome = pool.result(running)
        content = files.read_left_behind(scratch / "cachegrind.out", LARGEST_PROFILE)
    if not content:
        raise valgrind.replaced_itself()
    profile = parse_profile(content, "cachegrind's profile")
    return Simulated(profile, outcome.finished.stdout, [outcome.command])
