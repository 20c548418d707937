"""`--pipeline`: the tracer finds the hottest loop, and llvm-mca models it."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from missrate.analyses.executed import reading
from missrate.analysis.grouping import stretches
from missrate.experiment import recording
from missrate.experiment.executor import Executor
from missrate.experiment.subjects import Measured, Subject
from missrate.host import process
from missrate.model.pipeline import Pipeline
from missrate.model.program import Instruction
from missrate.targets import elf
from missrate.tools import llvm_mca, objdump

LARGEST_GAP = 256
MOST_STRETCHES = 4
_BRANCH = re.compile(r"(?:j[a-z]+|loop[a-z]*) ([0-9a-f]+)")


def add_pipelines(measured: Measured, cpu: str, executor: Executor, timeout: float) -> list[str]:
    """Returns notes."""
    subjects = list(dict(measured))
    model = partial(_model_hottest_loop, cpu=cpu, timeout=timeout)
    found = executor.map("Modelling the hottest loop", model, subjects)
    by_subject = dict(zip(subjects, found, strict=True))
    for subject, measurement in measured:
        measurement.pipeline, commands = by_subject[subject]
        measurement.commands += commands
    none = "There is no pipeline view where the program's own code has no loop to model."
    return [] if all(pipeline for pipeline, _ in found) else [none]


def _model_hottest_loop(
    subject: Subject, cpu: str, timeout: float
) -> tuple[Pipeline | None, list[str]]:
    """None if the program's own code has no loop of a length to model. Also the commands."""
    if not subject.seen.loop_findings:
        recording.watch(subject, timeout)
    findings, executable = subject.seen.loop_findings, subject.variant.build().executable
    assert findings
    layout, rows = findings.plan.layout, reading.executed(findings)
    executed = {at: times for at, times, _ in rows if times and layout.low <= at < layout.high}
    code = []
    for stretch in sorted(_hot_stretches(executed), key=lambda stretch: stretch.start):
        disassemble = process.Command([*objdump.arguments(stretch), str(executable)])
        code += objdump.parse(process.run(disassemble).text)
    loop = _hottest_loop(code, executed)
    if not 0 < len(loop) <= llvm_mca.LONGEST_LOOP:
        return None, []
    texts = [instruction.text for instruction in loop]
    analysis = llvm_mca.analyse(texts, cpu, elf.inspect(executable).bits)
    runs = sum(executed[instruction.address] for instruction in loop)
    pipeline = Pipeline(
        cpu=cpu,
        place=loop[0].function + (f" ({loop[0].place})" if loop[0].place else ""),
        share=runs / findings.document.instructions,
        instructions=len(loop),
        has_calls=any(text.startswith("call") for text in texts),
        cycles=analysis.cycles,
        pressure=analysis.pressure,
        steps=analysis.steps,
    )
    return pipeline, [analysis.command]


def _hot_stretches(executed: Mapping[int, int]) -> list[range]:
    """The busiest runs of code, which are all that need be disassembled."""
    found = stretches(executed, LARGEST_GAP)
    found.sort(key=lambda addresses: -sum(executed[address] for address in addresses))
    return [range(stretch[0], stretch[-1] + 16) for stretch in found[:MOST_STRETCHES]]


def _hottest_loop(code: Sequence[Instruction], executed: Mapping[int, int]) -> list[Instruction]:
    """A loop is a branch backwards. Its usual path is what runs about as often as that branch,
    which leaves out rare cases and inner loops."""
    places = {instruction.address: at for at, instruction in enumerate(code)}
    best: list[Instruction] = []
    most = 0
    for end, branch in enumerate(code):
        target, times = _BRANCH.fullmatch(branch.text), executed.get(branch.address, 0)
        start = places.get(int(target[1], 16), end + 1) if target else end + 1
        if start > end or times < 2 or code[start].function != branch.function:
            continue
        body = [
            e for e in code[start : end + 1] if times <= 2 * executed.get(e.address, 0) <= 3 * times
        ]
        if (weight := sum(executed[instruction.address] for instruction in body)) > most:
            best, most = body, weight
    return best
