"""How a result was obtained, and how to obtain it again."""

from missrate.model.geometry import LEVELS
from missrate.model.machine import Machine
from missrate.model.result import Result
from missrate.report.document import Block, Code, Details, Note, Section, Table

MOST_COMMANDS = 60


def describe_caches(machine: Machine) -> str:
    if not machine.has_caches:
        return "no caches"
    caches = "   ".join(f"{level} {machine.cache(level)}" for level in LEVELS)
    policy = ", ".join(machine.policy.differences())
    return f"{caches}   (size, ways, line)" + (f"; {policy}" if policy else "")


def method_section(result: Result) -> Section:
    blocks: list[Block] = [Code(result.command)] if result.command else []
    engines = {measurement.engine for measurement in result.measurements}
    if engines & {"cachegrind", "tracer"}:
        blocks.append(
            Note(
                "Simulated counts come from a model: LRU caches unless another policy is named, "
                "virtual addresses, no prefetching, and a simple branch predictor. The same "
                "command gives the same counts with the same compiler. Valgrind runs with flags "
                "that count exactly the instructions executed, so a plain run's counts differ."
            )
        )
    if any(engine.endswith("(imported)") for engine in engines):
        blocks.append(Note("Imported figures are as their files give them; nothing was run again."))
    checks = dict.fromkeys(each.checked_against for each in result.measurements)
    facts = {"answers checked against": " and ".join(filter(None, checks))}
    facts |= {"simulated by": " and ".join(sorted(engines & {"cachegrind", "tracer"}))}
    facts |= {"tools": ", ".join(f"{name} {version}" for name, version in result.tools.items())}
    rows = [[name, value] for name, value in (facts | result.host).items() if value]
    blocks.append(Table(["", ""], rows, text_columns=(0, 1)))
    commands = list(dict.fromkeys(line for each in result.measurements for line in each.commands))
    if commands:
        more = ["... (all are in result.json)"] if len(commands) > MOST_COMMANDS else []
        blocks.append(Details("Exact commands", [Code("\n".join(commands[:MOST_COMMANDS] + more))]))
    return Section("How to reproduce this", blocks)
