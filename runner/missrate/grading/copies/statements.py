"""A program as a list of simple statements, in any language, and which of them matter."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field


@dataclass(eq=False)
class Statement:
    parts: list[list[str]]
    """Its words. The order of the parts counts, and the order within a part does not."""
    names: set[str]
    """Those of its words that the author chose."""
    lines: set[int]
    function: str
    """In assembly, the label above it."""
    writes: list[str] = field(default_factory=list)
    only_for: str | None = None
    """The variable without which it has no effect. Empty if it has none anyway, as a loop's
    test has none without its body. None if it always counts."""
    under: "Statement | None" = None
    """The test of the innermost loop or `if` around it."""


@dataclass
class Program:
    statements: list[Statement] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)
    arrays: set[str] = field(default_factory=set)
    leads_to: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """What a function needs without naming it, such as the label that it runs on into."""


def alive(program: Program, outside: Collection[str]) -> list[Statement]:
    """The statements that can have an effect. `outside` has the names that others may use."""
    starts = program.functions.intersection(outside) or program.functions
    reached = _reached(program, {"", "operator", *starts})
    statements = [statement for statement in program.statements if statement.function in reached]
    waiting: dict[str | None, list[Statement]] = defaultdict(list)
    for statement in statements:
        waiting[None if statement.only_for in outside else statement.only_for].append(statement)
    kept: set[Statement] = set()
    found = waiting.pop(None, [])
    while found:
        if (statement := found.pop()) not in kept:
            kept.add(statement)
            found += [statement.under] if statement.under else []
            for name in statement.names:
                found += waiting.pop(name, [])
    return [statement for statement in statements if statement in kept]


def _reached(program: Program, starts: Iterable[str]) -> set[str]:
    named: dict[str, set[str]] = defaultdict(set)
    for statement in program.statements:
        named[statement.function] |= statement.names
    reached: set[str] = set()
    found = list(starts)
    while found:
        if (name := found.pop()) not in reached:
            reached.add(name)
            found += named[name] | program.leads_to[name]
    return reached
