"""Holds what a run did against an assignment's rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from missrate.grading.building.build import FUNCTION_STACK, PROGRAM, Built
from missrate.grading.building.workshop import Workshop
from missrate.grading.faults import forbidden, violation
from missrate.grading.running.variable_rules import Run
from missrate.grading.running.variables import Declared, read_declared
from missrate.grading.setting.task import Task
from missrate.model.program import Instruction
from missrate.tools import objdump

# What checked_call.asm puts at the top of the function's stack.
_STACK_ARGUMENT_BYTES = 64


@dataclass
class Use:
    """How many bytes of one variable or area a run used."""

    touched: int = 0
    written: int = 0
    depth: int = 0


def uses(footprint: Sequence[Sequence[int]], names: Sequence[str], built: Built) -> dict[str, Use]:
    found: dict[str, Use] = {}
    top = next((symbol.high for symbol in built.layout.data if symbol.name == FUNCTION_STACK), 0)
    for region, touched, written, lowest in footprint:
        use = found.setdefault(names[region], Use())
        use.touched, use.written = use.touched + touched, use.written + written
        if names[region] == FUNCTION_STACK:
            use.depth = top - _STACK_ARGUMENT_BYTES - lowest
    return found


def check_memory(task: Task, used: dict[str, Use]) -> None:
    rules = task.rules
    for name in rules.read_only:
        if name in used and used[name].written:
            raise violation(f"The code writes to {name}, which it may only read.")
    own_stack = FUNCTION_STACK if task.functions else "stack"
    stack = max((use := used.get(own_stack, Use())).depth, use.touched)
    stacks = {own_stack}
    if task.functions and task.machine.cores:
        # The other threads' stacks.
        stacks.add("stack")
        stack += used.get("stack", Use()).touched
    if rules.stack_bytes is not None and stack > rules.stack_bytes:
        raise violation(
            f"The code uses {stack:,} bytes of stack, and the limit is {rules.stack_bytes:,}. "
            "Local arrays, local variables and calls all count."
        )
    buffers = [*(rules.buffers or task.only), *rules.read_only]
    outside = {name: use.touched for name, use in used.items() if name not in (*buffers, *stacks)}
    if rules.outside_bytes is not None and sum(outside.values()) > rules.outside_bytes:
        raise violation(
            f"The code uses {sum(outside.values()):,} bytes outside "
            f"{' and '.join(dict.fromkeys(buffers))}, most of them in "
            f"{max(outside, key=lambda name: outside[name])}. The limit is {rules.outside_bytes:,}."
        )


@dataclass(frozen=True)
class Code:
    """What the rules need to know of a submission. It is empty if none does."""

    instructions: dict[int, Instruction] = field(default_factory=dict)
    declared: Declared = field(default_factory=Declared)


def read_code(shop: Workshop, task: Task, built: Built) -> Code:
    if not (task.rules.forbidden_instructions or task.rules.limit_variables):
        return Code()
    listing = shop.tool(*objdump.arguments(built.own_code), "-Mintel", PROGRAM)
    instructions = {instruction.address: instruction for instruction in objdump.parse(listing)}
    if not task.rules.limit_variables:
        return Code(instructions)
    return Code(instructions, read_declared(shop.folder / PROGRAM, built.own_code, task.harness))


def check_variables(
    task: Task, built: Built, code: Code, addresses: Sequence[Sequence[int]], used: dict[str, Use]
) -> None:
    if not task.rules.limit_variables:
        return
    executed = [code.instructions[at] for at, _, _ in addresses if at in built.own_code]
    touched = {symbol.low for symbol in built.layout.data if symbol.name in used}
    statics = [static for static in code.declared.statics if static.address in touched]
    # The library's use of the stack cannot be told from the submission's.
    went_out = any(counted and at not in built.own_code for at, counted, _ in addresses)
    stack = Use() if went_out else used.get(FUNCTION_STACK, Use())
    run = Run(code.declared, executed)
    has_threads = bool(task.machine.cores)
    run.check(task.rules, statics, built.layout.function_entries, stack.touched, has_threads)


def check_executed(
    task: Task,
    built: Built,
    addresses: Sequence[Sequence[int]],
    instructions: dict[int, Instruction],
) -> None:
    patterns = [pattern.lower() for pattern in task.rules.forbidden_instructions]
    self_contained = task.functions and task.rules.library_calls == [] and not built.calls_out
    for address, counted, uncounted in addresses:
        if address not in built.own_code:
            if counted and self_contained:
                raise violation("The code jumps out of the submission, into code that it lacks.")
        elif uncounted:
            raise forbidden(
                f"Some of the code ran outside the call of {' or '.join(task.functions)}, where "
                "it would not be counted."
            )
        elif patterns or task.rules.limit_variables:
            found = instructions.get(address)
            if not found or found.text.startswith("."):
                raise violation("The code runs bytes that are hidden in data or an instruction.")
            for word in re.findall(r"\b[a-z]\w*", found.text.lower()):
                if rule := next((glob for glob in patterns if fnmatchcase(word, glob)), None):
                    place = f" ({found.place})" if found.place else ""
                    raise violation(f"The code runs `{found.text}`{place}; `{rule}` is forbidden.")
