"""Records a program under our Valgrind tool."""

import re
from collections.abc import Sequence
from dataclasses import replace

from missrate.host import files
from missrate.model.errors import InputError, MissrateError
from missrate.model.partial import WHOLE
from missrate.model.program import Program
from missrate.model.result import Caveat
from missrate.recorders.protocol import GRACE_SECONDS, PartialTraceError, Recording
from missrate.tools import valgrind
from missrate.tools.tracer import build
from missrate.tools.tracer.plan import TRACE_DESCRIPTOR

_THREADS = re.compile(r"(?m)^tracer: met threads (\d+) .*\n")
_UNSEEN_CHILD = Caveat(
    kind="child",
    text="The program started a process that ran another program or was still running at the end. "
    "What that did is not counted, even if it called the same function. --follow counts it.",
)


class ProgramRecorder:
    def __init__(
        self, program: Program, has_cores: bool = False, keeps_partial: bool = False
    ) -> None:
        self.program = _on_cores(program) if has_cores else program
        self.seconds = program.timeout + GRACE_SECONDS
        self._library = build.library(program.bits)
        self._keeps_partial, self._stop = keeps_partial, WHOLE

    def record(self, flags: Sequence[str], stream: int | None) -> Recording:
        """Without a stream it records nothing, and the log tells what the model lacks."""
        lent = {} if stream is None else {TRACE_DESCRIPTOR: stream}
        with files.scratch_folder() as scratch:
            outcome = valgrind.run(
                self.program,
                "tracer",
                flags,
                scratch,
                library=self._library,
                lend=lent,
                keeps_partial=self._keeps_partial,
            )
        self._stop = outcome.stop
        recording = recording_of(outcome)
        forks, ends = (
            recording.log.count(f"tracer: {what}\n") for what in ("forked", "a child ended")
        )
        return recording._replace(caveats=(_UNSEEN_CHILD,)) if forks > ends else recording

    def reworded(self, error: MissrateError) -> MissrateError:
        if isinstance(error, PartialTraceError):
            return self._stop.error or valgrind.replaced_itself()
        return error


def recording_of(outcome: valgrind.Outcome) -> Recording:
    redirection = f" {TRACE_DESCRIPTOR}>&1 >program.out"
    log = outcome.log
    if outcome.other_logs:
        # Only the threads of one process share a cache, so theirs are not added up.
        log = "\n".join([log, *outcome.other_logs])
        threads = max(map(int, _THREADS.findall(log)), default=0)
        log = _THREADS.sub("", log) + f"tracer: met threads {threads} ???\n"
    return Recording(outcome.command, redirection, outcome.finished.stdout, log, outcome.stop)


def _on_cores(program: Program) -> Program:
    """OpenMP's threads would spin while they wait, and that would be counted as their work."""
    if program.bits != 64:
        raise InputError("--cores needs a 64-bit program. Leave out --arch 32.")
    is_set = any(name in ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT") for name, _ in program.environment)
    if is_set or (program.static and b"OMP_WAIT_POLICY" not in program.executable.read_bytes()):
        return program
    return replace(program, environment=(*program.environment, ("OMP_WAIT_POLICY", "passive")))
