"""Records a program under our Valgrind tool."""

from collections.abc import Sequence
from dataclasses import replace

from missrate.host import files
from missrate.model.errors import InputError, MissrateError
from missrate.model.program import Program
from missrate.recorders.protocol import GRACE_SECONDS, PartialTraceError, Recording
from missrate.tools import valgrind
from missrate.tools.tracer import build
from missrate.tools.tracer.plan import TRACE_DESCRIPTOR


class ProgramRecorder:
    def __init__(self, program: Program, has_cores: bool = False) -> None:
        self.program = _on_cores(program) if has_cores else program
        self.seconds = program.timeout + GRACE_SECONDS
        self._library = build.library(program.bits)

    def record(self, flags: Sequence[str], stream: int | None) -> Recording:
        """Without a stream it records nothing, and the log tells what the model lacks."""
        lent = {} if stream is None else {TRACE_DESCRIPTOR: stream}
        with files.scratch_folder() as scratch:
            outcome = valgrind.run(
                self.program, "tracer", flags, scratch, library=self._library, lend=lent
            )
        return recording_of(outcome)

    def reworded(self, error: MissrateError) -> MissrateError:
        return valgrind.replaced_itself() if isinstance(error, PartialTraceError) else error


def recording_of(outcome: valgrind.Outcome) -> Recording:
    redirection = f" {TRACE_DESCRIPTOR}>&1 >program.out"
    return Recording(outcome.command, redirection, outcome.finished.stdout, outcome.log)


def _on_cores(program: Program) -> Program:
    """OpenMP's threads would spin while they wait, and that would be counted as their work."""
    if program.bits != 64:
        raise InputError("--cores needs a 64-bit program. Leave out --arch 32.")
    is_set = any(name in ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT") for name, _ in program.environment)
    if is_set or (program.static and b"OMP_WAIT_POLICY" not in program.executable.read_bytes()):
        return program
    return replace(program, environment=(*program.environment, ("OMP_WAIT_POLICY", "passive")))
