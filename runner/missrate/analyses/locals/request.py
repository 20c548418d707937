"""Asks the recorder to follow the calls that have local arrays or pointers as parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

from missrate.analyses.base import Analysis, Traced
from missrate.analyses.locals.names import local_names
from missrate.analyses.locals.reading import Seen, add_shapes, parameters_by_block
from missrate.experiment.subjects import Subject
from missrate.model.machine import Machine
from missrate.targets import elf
from missrate.targets.functions import Function, functions_of
from missrate.targets.stack_frames import Local
from missrate.tools.tracer.plan import Plan, word

# Following a call takes time, and a smaller array explains few misses. `profile step` names all.
SMALLEST_EXPLAINED = 32


@dataclass(frozen=True)
class Locals(Analysis):
    name = "locals"

    functions: Sequence[Function]
    tool_flags: tuple[str, ...] = ()

    def arrays(self, plan: Plan) -> list[tuple[str, Local]]:
        """With their names, in the order in which the simulator numbers them."""
        found = [array for function in self.functions for array in function.frame.arrays]
        return list(zip(local_names(found, plan.layout), found, strict=True))

    def words(self, plan: Plan) -> list[str]:
        owners = [
            at for at, function in enumerate(self.functions, 1) for _ in function.frame.arrays
        ]
        return [
            word("local", name=name, function=owner, offset=array.slot.offset, size=array.type.size)
            for owner, (name, array) in zip(owners, self.arrays(plan), strict=True)
        ] + ["locals"]

    def add_to(self, run: Traced, subject: Subject) -> None:
        if not (explanation := run.measurement.explanation):
            return
        (seen,), has_threads = (
            run.findings.answers("locals", Seen),
            run.notices.times("threads") > 1,
        )
        add_shapes(explanation, seen, self.arrays(run.findings.plan), has_threads)
        explanation.parameters = parameters_by_block(
            explanation, seen, self.functions, run.findings
        )


def wanted(subject: Subject, machine: Machine) -> list[Locals]:
    if subject.follows or not (subject.is_own_program and machine.has_caches):
        return []
    window, executable = subject.focus.window, subject.variant.build().executable
    is_stepping = bool(window and not window.of_branches)
    functions = functions_of(executable, 1 if is_stepping else SMALLEST_EXPLAINED)
    flags = [f"--linked-entry={elf.inspect(executable).entry:#x}", *map(_flag, functions)]
    if is_stepping and not machine.cores:
        flags.append("--every-call=yes")
    return [Locals(functions, tuple(flags))] if functions else []


def _flag(function: Function) -> str:
    """As c/record/valgrind/locals.c reads it."""
    frame, places = function.frame, [parameter.place for parameter in function.parameters]
    numbers = [function.entry, frame.anchor, frame.added, len(places), *places]
    numbers += [number for code, bits in frame.pieces for number in (code.start, code.stop, bits)]
    return f"--locals={','.join(map(str, numbers))}"
