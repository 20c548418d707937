"""`--pipeline`: the tracer finds the hottest loop, and llvm-mca models it."""

from missrate.analysis import hot_loop
from missrate.experiment.focus import Focus
from missrate.experiment.prepared import prepare
from missrate.host import process
from missrate.model.machine import Machine
from missrate.model.pipeline import Pipeline
from missrate.targets import symbols
from missrate.targets.request import Variant
from missrate.tools import llvm_mca, objdump
from missrate.tools.tracer.plan import Plan
from missrate.tools.tracer.simulate import trace


def model_hottest_loop(
    variant: Variant, focus: Focus, cpu: str, timeout: float
) -> tuple[Pipeline | None, list[str]]:
    """None if the program's own code has no loop of a length to model. Also the commands."""
    ready = prepare(variant, timeout)
    executable = ready.program.executable
    layout = symbols.layout(executable, focus.function)
    traced = trace(ready.program, Plan(Machine(), layout, executed=True))
    ready.job.check(traced.outcome.finished.stdout)
    rows = traced.findings.document.executed[0].instructions
    executed = {at: times for at, times, _ in rows if times and layout.low <= at < layout.high}
    code = []
    for stretch in sorted(hot_loop.hot_stretches(executed), key=lambda each: each.start):
        disassemble = process.Command([*objdump.arguments(stretch), str(executable)])
        code += objdump.parse(process.run(disassemble).text)
    loop = hot_loop.hottest_loop(code, executed)
    if not 0 < len(loop) <= llvm_mca.LONGEST_LOOP:
        return None, []
    analysis = llvm_mca.analyse([each.text for each in loop], cpu, ready.program.bits)
    pipeline = Pipeline(
        cpu=cpu,
        place=loop[0].function + (f" ({loop[0].place})" if loop[0].place else ""),
        share=sum(executed[each.address] for each in loop) / traced.findings.document.instructions,
        instructions=len(loop),
        has_calls=any(each.text.startswith("call") for each in loop),
        cycles=analysis.cycles,
        pressure=analysis.pressure,
        steps=analysis.steps,
    )
    return pipeline, [analysis.command]
