"""Which loops the source allows to be put in another order.

Addresses cannot show what a loop keeps in registers, such as a hash, nor which statements stand
between two loops. So those are read from the source, and whatever is not plain is refused.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from missrate.analyses.loops import statements
from missrate.analyses.loops.source import DIRECTIVE, OPENMP, Loop, Source, Words
from missrate.analyses.loops.statements import Assignment, Reference

_REFUSED = {"break", "continue", "return", "goto", "while", "do", "switch", "throw", "static"}
_REFUSED |= {"asm", "__asm__", DIRECTIVE, OPENMP}
# Operators that may be mixed in one sum.
_SUMS = ({"+=", "-=", "++", "--"}, {"^="}, {"|="}, {"&="})


@dataclass(frozen=True)
class Between:
    """Statements that stand just inside one loop of a band, before or after the next."""

    loop: int
    is_after: bool
    lines: range


@dataclass(frozen=True)
class Band:
    """Loops that lie one in another, from the outside in."""

    variables: Sequence[str]
    lines: Sequence[int]
    between: Sequence[Between]
    sums: Sequence[str]
    """Variables that every iteration only adds to."""
    written: Sequence[frozenset[int] | None]
    """For each element that the body writes, the loops that its subscripts depend on, if known."""
    may_hide_reads: bool
    """A compiler may keep a[i][j + 1] in a register, to serve as the next iteration's a[i][j]."""


def band_of(source: Source, loops: Sequence[Loop]) -> Band | None:
    whole = source.text(range(loops[0].start, loops[0].end))
    body = source.text(loops[-1].body)
    variables = [_variable(source.text(loop.header)) for loop in loops]
    assigned = statements.assignments(body)
    is_parallel = source.words[loops[0].start - 1] == OPENMP
    if assigned is None or is_parallel or _REFUSED & set(whole) or statements.calls_something(body):
        return None
    # A loop whose variable is not used only repeats the work, as a benchmark's does.
    if len(set(variables)) < len(loops) or not set(variables) <= set(body):
        return None
    changed = {assignment.target.name for assignment in assigned}
    if changed & set(variables):
        return None
    plain = {a.target.name for a in assigned if len(a.target.words) == 1}
    private = {name for name in plain if statements.is_set_first(body, name)}
    kept = [a for a in assigned if a.target.name not in private]
    elements = {a.target.words for a in kept if {*variables, *private} & set(a.target.words[1:])}
    sums = [a for a in kept if a.target.words not in elements]
    between = _between(source, loops, variables, assigned, elements)
    if between is None or not all(_is_sum(body, a.target, sums) for a in sums):
        return None
    others = [source.text(part) for pair in pairwise(loops) for part in _sides(*pair)]
    changed |= {a.target.name for words in others for a in statements.assignments(words) or ()}
    for loop, variable in zip(loops, variables, strict=True):
        header = source.text(loop.header)
        if ({*variables, *changed} - {variable}) & _values_in(header):
            return None
    return Band(
        variables,
        [source.header_lines(loop).start for loop in loops],
        between,
        list(dict.fromkeys("".join(a.target.words) for a in sums)),
        [_loops_of(element, variables, private) for element in sorted(elements)],
        _is_stencil(body, kept),
    )


def _variable(header: Words) -> str:
    """That of `int i = 0; i < n; i++` and its like. Empty for any other header."""
    parts = " ".join(header).split(";")
    assigned = statements.assignments(header) or []
    if len(parts) != 3 or len(assigned) != 2 or not all(map(str.strip, parts)):
        return ""
    start, step = assigned
    is_plain = start.target.words == step.target.words == (start.target.name,)
    is_in_place = start.target.start < header.index(";") and step.target.name in parts[2].split()
    is_counter = start.operator == "=" and step.operator in _SUMS[0]
    return start.target.name if is_plain and is_in_place and is_counter else ""


def _values_in(header: Words) -> set[str]:
    """To write an array's elements does not change its `size()`."""
    return {r.name for r in statements.references(header) if r.words[1:] != (".", "size")}


def _is_sum(body: Words, target: Reference, sums: Sequence[Assignment]) -> bool:
    own = [a for a in sums if a.target.words == target.words]
    # s.total and s.data[i] are apart, but s and s[0] are not.
    uses = [r for r in statements.references(body) if _may_overlap(r, target)]
    is_one_kind = any({a.operator for a in own} <= operators for operators in _SUMS)
    return is_one_kind and len(uses) == len(own) and all(a.is_statement for a in own)


def _may_overlap(one: Reference, other: Reference) -> bool:
    return all(a == b for a, b in zip(one.path, other.path, strict=False))


def _sides(outer: Loop, inner: Loop) -> tuple[range, range]:
    return range(outer.body.start, inner.start), range(inner.end, outer.body.stop)


def _between(
    source: Source,
    loops: Sequence[Loop],
    variables: Sequence[str],
    in_body: Sequence[Assignment],
    elements: set[tuple[str, ...]],
) -> list[Between] | None:
    """None unless they can be moved to loops of their own, as `c[i][j] = 0;` can."""
    found = []
    for depth, (outer, inner) in enumerate(pairwise(loops)):
        around = set(variables[: depth + 1])
        for is_after, part in enumerate(_sides(outer, inner)):
            if not (words := source.text(part)):
                continue
            assigned = statements.assignments(words)
            if not assigned or words[-1] != ";" or {"if", "for", "{", "}"} & set(words):
                return None
            # Lines tell its instructions from the others'.
            lines = source.lines(part)
            taken = {*source.header_lines(outer), *source.lines(range(inner.start, inner.end))}
            if taken & set(lines) or set(variables[depth + 1 :]) & set(words):
                return None
            if len(assigned) != words.count(";") or statements.calls_something(words):
                return None
            if not all(around <= set(a.target.words[1:]) for a in assigned):
                return None
            # What the body has just written may come from a register, so no address shows the read.
            stored = {a.target for a in assigned if a.operator == "="}
            for read in set(statements.references(words)) - stored:
                is_own = read.words in elements and around <= set(read.words)
                if not is_own and any(_may_overlap(read, a.target) for a in in_body):
                    return None
            found.append(Between(depth, bool(is_after), lines))
    return found


def _loops_of(element: Words, variables: Sequence[str], private: set[str]) -> frozenset[int] | None:
    if private & set(element):
        return None
    return frozenset(at for at, variable in enumerate(variables) if variable in element)


def _is_stencil(body: Words, assigned: Sequence[Assignment]) -> bool:
    """Whether an array that is written is used with three different subscripts."""
    named = list(statements.references(body))
    return any(
        len({r.words[: _last_subscript(r)] for r in named if _may_overlap(r, a.target)}) > 2
        for a in assigned
    )


def _last_subscript(reference: Reference) -> int:
    return max((at for at, word in enumerate(reference.words) if word == "]"), default=0)
