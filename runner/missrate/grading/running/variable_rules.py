"""The rules `arrays`, `local_variables` and `helper_parameters`, held against the code that ran."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from missrate.grading.faults import violation
from missrate.grading.running.variables import Declared, Function, Variable
from missrate.grading.setting.task import Task
from missrate.model.program import Instruction
from missrate.model.units import first_few
from missrate.tools import objdump

DEEPEST_CHAIN = 100
MOST_NAMED = 24
# As in `DWORD PTR [rbp-0x14]` and `[rbp+rax*4-0x40]`.
_ON_STACK = re.compile(r"(?:(\w+) PTR )?\[(r[bs]p)(\+r\w+\*\d)?([+-]0x[0-9a-f]+)?\]")
_BYTES = {"BYTE": 1, "WORD": 2, "DWORD": 4, "TBYTE": 10, "XMMWORD": 16, "YMMWORD": 32}

Chain = list[tuple[str, list[Variable]]]
"""Functions, of which each calls the next, with their variables that count."""


@dataclass(frozen=True, eq=False)
class _Ran:
    """A function, and those of its instructions that ran."""

    function: Function
    instructions: list[Instruction]

    @cached_property
    def first_use(self) -> dict[int, int]:
        """For each distance from rbp, the first instruction to name it."""
        found: dict[int, int] = {}
        for instruction in self.instructions:
            if (operand := _ON_STACK.search(instruction.text)) and operand[2] == "rbp":
                found.setdefault(int(operand[4] or "0", 16), instruction.address)
        return found

    @cached_property
    def has_frame(self) -> bool:
        return any(instruction.text == "mov rbp,rsp" for instruction in self.instructions[:3])

    def alive(self, at: Instruction, parameters: bool) -> list[Variable]:
        """Its local variables, or else the parameters of the helpers inlined there."""
        return [
            variable
            for scope in self.function.scopes
            if scope.holds(at.address) and not (parameters and scope.is_outermost)
            for variable in scope.variables
            if variable.is_parameter == parameters and not self._comes_later(variable, at)
        ]

    def _comes_later(self, variable: Variable, at: Instruction) -> bool:
        file, _, line = at.place.rpartition(":")
        if not self.has_frame or variable.slot is None or file != variable.file:
            return False
        slots = range(variable.slot, variable.slot + variable.size)
        return int(line) < variable.line and not any(
            slot in slots and address <= at.address for slot, address in self.first_use.items()
        )


class Run:
    """Which functions ran in one case, and which called which."""

    def __init__(self, declared: Declared, executed: Iterable[Instruction]) -> None:
        self._ran: dict[Function, _Ran] = {}
        self._owners: dict[int, _Ran] = {}
        owner = None
        for instruction in sorted(executed, key=lambda instruction: instruction.address):
            if not (owner and owner.scopes[0].holds(instruction.address)):
                owner = next(
                    (f for f in declared.functions if f.scopes[0].holds(instruction.address)), None
                )
            if not owner:
                raise violation(
                    "Some of the code is not written in C, so its variables cannot be counted."
                )
            if owner not in self._ran:
                self._ran[owner] = _Ran(owner, [])
            self._ran[owner].instructions.append(instruction)
            self._owners[instruction.address] = self._ran[owner]
        self._chains: dict[tuple[_Ran, bool], Chain] = {}

    def check(
        self, task: Task, statics: list[Variable], roots: Collection[int], stack_touched: int
    ) -> None:
        """`statics` are those that the run used. `stack_touched` is 0 if it is not known."""
        rules = task.rules
        tops = [self._owners[address] for address in roots if address in self._owners]
        tops = tops or [ran for ran in self._ran.values() if ran.function.name == "main"]
        by_pointer = self._find_callees(tops)
        if task.machine.cores:
            # Any of these may be where a thread starts.
            tops = list(dict.fromkeys([*tops, *by_pointer]))
        if not rules.arrays and (fact := next(self._arrays(statics), "")):
            raise violation(f"{fact}. Arrays are not allowed.")
        if rules.local_variables is not None:
            changing = [static for static in statics if static.has_array or not static.is_constant]
            for top in tops:
                chain = [("globals and statics", changing), *self._longest(top, False, ())]
                _check_chain(chain, rules.local_variables, "variables are alive at once")
        if rules.helper_parameters is not None:
            for ran in self._ran.values():
                if ran.function.is_variadic and ran not in tops:
                    raise violation(
                        f"{ran.function.name} takes any number of parameters, and helpers may "
                        f"have only {rules.helper_parameters:,}."
                    )
            for top in tops:
                chain = self._longest(top, True, ())
                _check_chain(
                    chain, rules.helper_parameters, "parameters of helpers are alive at once"
                )
        if not rules.arrays and rules.local_variables is not None:
            known: dict[_Ran, int] = {}
            if (more := stack_touched - sum(self._stack(top, known) for top in tops)) > 0:
                raise violation(
                    f"The code keeps at least {more:,} bytes on the stack that belong to no "
                    "variable. That is an array in all but name, and arrays are not allowed."
                )

    def _find_callees(self, tops: list[_Ran]) -> list[_Ran]:
        """Returns the functions that may have been called through a pointer."""
        self._callees: dict[int, list[_Ran]] = {}
        through_pointer, named = [], set()
        for ran in self._ran.values():
            for instruction in ran.instructions:
                is_call, target = objdump.is_call(instruction), objdump.direct_target(instruction)
                callee = self._owners.get(target or 0)
                if callee and (is_call or callee is not ran):
                    self._callees[instruction.address] = [callee]
                elif is_call and target is None:
                    through_pointer.append(instruction.address)
                elif number := re.search(r",(0x[0-9a-f]+)$", instruction.text):
                    named.add(int(number[1], 16))
        # A call through a pointer may have gone to any function whose address was taken, or
        # which ran although nothing calls it by name.
        called = {*tops, *(callees[0] for callees in self._callees.values())}
        unseen = [
            ran
            for ran in self._ran.values()
            if ran not in called or ran.instructions[0].address in named
        ]
        self._guessed = set(through_pointer)
        self._callees |= dict.fromkeys(through_pointer, unseen)
        return unseen

    def _arrays(self, statics: list[Variable]) -> Iterator[str]:
        for static in statics:
            if static.has_array:
                yield f"{static.name} ({static.place}) is or holds an array"
        for ran in self._ran.values():
            for scope in ran.function.scopes:
                arrays = [variable for variable in scope.variables if variable.has_array]
                if arrays and any(scope.holds(at.address) for at in ran.instructions):
                    size = f", in {arrays[0].size:,} bytes of stack" if arrays[0].size else ""
                    yield f"{arrays[0].name} ({arrays[0].place}) is or holds an array{size}"
            for instruction in ran.instructions:
                if re.fullmatch(r"sub rsp,r\w+", instruction.text):
                    yield f"alloca ({instruction.place}) makes an array"
                if ran.has_frame and _points_at_no_variable(instruction, ran.function):
                    yield f"A compound literal ({instruction.place}) makes an array"

    def _longest(self, ran: _Ran, parameters: bool, above: tuple[_Ran, ...]) -> Chain:
        """The calls from here down at whose end the most is alive."""
        if (ran, parameters) in self._chains:
            return self._chains[ran, parameters]
        if len(above) > DEEPEST_CHAIN:
            raise violation(f"Calls are nested more than {DEEPEST_CHAIN} deep.")
        name, above, chains = ran.function.name, (*above, ran), []
        for at in self._moments(ran):
            here = (name, ran.alive(at, parameters))
            chains.append([here])
            for callee in self._callees.get(at.address, []):
                if callee not in above:
                    given = [v for v in callee.function.scopes[0].variables if v.is_parameter]
                    passed = [(callee.function.name, given)] if parameters else []
                    chains.append([here, *passed, *self._longest(callee, parameters, above)])
                elif at.address not in self._guessed:
                    raise violation(
                        f"{callee.function.name} is called ({at.place}) while it is running. "
                        "Recursion is not allowed, as each level has variables of its own."
                    )
        self._chains[ran, parameters] = max(chains, key=_count)
        return self._chains[ran, parameters]

    def _moments(self, ran: _Ran) -> list[Instruction]:
        """The calls, and the instructions before which a line or a scope ends."""
        edges = {end for s in ran.function.scopes for p in s.code for end in (p.start, p.stop)}
        return [
            this
            for this, following in zip(ran.instructions, [*ran.instructions[1:], None], strict=True)
            if following is None
            or this.address in self._callees
            or following.place != this.place
            or following.address in edges
        ]

    def _stack(self, ran: _Ran, known: dict[_Ran, int]) -> int:
        """The most bytes that it and its callees can touch by pushing and by naming them."""
        if ran not in known:
            known[ran] = 0
            texts = [instruction.text for instruction in ran.instructions]
            operands = {found.groups() for text in texts if (found := _ON_STACK.search(text))}
            total = 8 + 8 * sum(text.startswith("push") for text in texts)
            total += sum(_BYTES.get(width, 8) for width, *_ in operands)
            if any(not width for width, *_ in operands) or not ran.has_frame:
                total += sum(variable.size for variable in ran.function.variables())
            # A second call may run a little deeper, among the arguments of another.
            calls = Counter(c for at in ran.instructions for c in self._callees.get(at.address, []))
            known[ran] = total + sum(min(n, 2) * self._stack(c, known) for c, n in calls.items())
        return known[ran]


def _points_at_no_variable(instruction: Instruction, function: Function) -> bool:
    operand = _ON_STACK.search(instruction.text)
    if not operand or operand[2] != "rbp" or instruction.text.startswith("lea rsp"):
        return False
    if not (instruction.text.startswith("lea") or operand[3]):
        return False
    distance = int(operand[4] or "0", 16)
    return distance < 0 and not any(
        variable.slot is not None and variable.slot <= distance < variable.slot + variable.size
        for variable in function.variables()
    )


def _count(chain: Chain) -> int:
    return sum(variable.ints for _, variables in chain for variable in variables)


def _check_chain(chain: Chain, limit: int, what: str) -> None:
    if _count(chain) <= limit:
        return
    parts = []
    for name, variables in chain:
        if variables:
            names = [
                f"{v.name} (counts as {v.ints:,})" if v.ints > 1 else v.name for v in variables
            ]
            parts.append(f"In {name} ({variables[0].place}): {first_few(names, MOST_NAMED)}.")
    raise violation(f"{_count(chain):,} {what}, and the limit is {limit:,}. {' '.join(parts)}")
