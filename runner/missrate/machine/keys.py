"""What can be said about a machine. The command line, the library, and machine, study and
assignment files all take these keys, and several values of one mean a machine for each."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator

from missrate.model.errors import InputError, suggestion
from missrate.model.geometry import (
    ALL_LEVELS,
    LOWER_LEVELS,
    Inclusion,
    Level,
    Prefetcher,
    Replacement,
    parse_geometry,
    parse_tlb,
)
from missrate.model.machine import Machine
from missrate.model.multicore import MOST_CORES, Protocol
from missrate.model.own_part import Role, is_own
from missrate.model.predictor import (
    KINDS,
    MOST_TARGETS,
    Predictor,
    expand_ranges,
    parse_predictor,
    parse_target_buffer,
)
from missrate.model.record import Record
from missrate.model.units import parse_size, split_list
from missrate.targets.own_parts import build_part

MOST_MACHINES = 1000
MOST_VICTIM_LINES = 1 << 16
_SHAPE = "SIZE,WAYS,LINE"

Change = Callable[[Machine, str, str], Machine]
"""Given one value as text, and what to call the key in an error."""


@dataclass(frozen=True)
class Key:
    metavar: str
    """Empty for a switch."""
    help: str
    change: Change
    spellings: tuple[str, ...] = ()
    """On the command line, if its name is not enough."""
    split: Callable[[str, str], list[str]] = split_list
    """Sets the values of one text apart, unless a value has commas."""

    @property
    def has_commas(self) -> bool:
        """Whether one value does. Otherwise a comma sets values apart."""
        return "," in self.metavar


def _texts(given: Any) -> list[str]:
    values = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [str(each).lower() if isinstance(each, bool) else str(each) for each in values]


def _shapes(given: Any) -> list[str]:
    """A shape may also be written as a list of three, or as a table."""
    if isinstance(given, dict):
        named = {key.lower().replace("assoc", "ways"): value for key, value in given.items()}
        order = ("size", "entries", "ways", "line", "page")
        given = [named.pop(key) for key in order if key in named] + list(named)
    if not isinstance(given, list | tuple):
        return _texts(given)
    is_plain = [isinstance(each, int | str) and str(each).lower() != "none" for each in given]
    if given and all(is_plain) and not any(set(",;") & set(str(each)) for each in given):
        return [",".join(map(str, given))]
    return [text for each in given for text in _shapes(each)]


Values = Annotated[list[str], BeforeValidator(_texts)]
Shapes = Annotated[list[str], BeforeValidator(_shapes)]


def _choice(text: str, what: str, choices: Sequence[str]) -> str:
    if (name := text.strip().lower()) not in choices:
        raise InputError(f"{what} {text} is not known. {suggestion(name, choices)}")
    return name


def _kind(text: str, what: str, kinds: Any, role: Role) -> str:
    return build_part(Path(text), role) if is_own(text) else _choice(text, what, get_args(kinds))


def _switch(text: str, what: str) -> bool:
    return _choice(text, what, ("true", "false")) == "true"


def _cache(level: Level, machine: Machine, text: str, what: str) -> Machine:
    if level == "L2" and text.strip().lower() == "none":
        return machine.model_copy(update={"L2": None})
    if level == "LL" and text.strip().lower() == "none":
        return machine.model_copy(update={"has_LL": False})
    return machine.with_cache(level, parse_geometry(text, what))


def _in_policy(machine: Machine, level: Level, **changes: object) -> Machine:
    return machine.with_policy(level, machine.policy_of(level).model_copy(update=changes))


def _replacement(machine: Machine, text: str, what: str) -> Machine:
    name = _kind(text, what, Replacement, "replacement")
    return _in_policy(machine, machine.policy_level, replacement=name)


def _seed(machine: Machine, text: str, what: str) -> Machine:
    if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= 2**63):
        raise InputError(f"{what} takes a whole number from 0 to 2^63, not {text!r}.")
    return _in_policy(machine, machine.policy_level, seed=int(text))


def _write_policy(name: str, machine: Machine, text: str, what: str) -> Machine:
    return _in_policy(machine, machine.policy_level, **{name: _switch(text, what)})


def _prefetch(machine: Machine, text: str, what: str) -> Machine:
    return _in_policy(machine, "D1", prefetch=_kind(text, what, Prefetcher, "prefetcher"))


def _inclusion(machine: Machine, text: str, what: str) -> Machine:
    for level in LOWER_LEVELS:
        if level == "LL" or machine.L2 or machine.policy_level == level:
            machine = _in_policy(machine, level, inclusion=_choice(text, what, get_args(Inclusion)))
    return machine


def _victim(machine: Machine, text: str, what: str) -> Machine:
    lines = 0 if text.strip().lower() == "none" else parse_size(text, what)
    if lines > MOST_VICTIM_LINES:
        raise InputError(f"{what} is a number of lines, at most {MOST_VICTIM_LINES:,}; 4 is usual.")
    return machine.model_copy(update={"victim": lines})


def _tlb(machine: Machine, text: str, what: str) -> Machine:
    tlb = None if text.strip().lower() == "none" else parse_tlb(text, what)
    return machine.model_copy(update={"TLB": tlb})


def _cores(machine: Machine, text: str, what: str) -> Machine:
    if text.strip().lower() == "none":
        return machine.model_copy(update={"cores": 0})
    if text.strip() not in map(str, range(1, MOST_CORES + 1)):
        raise InputError(f"{what} takes a whole number from 1 to {MOST_CORES}, not {text!r}.")
    return machine.model_copy(update={"cores": int(text)})


def _protocol(machine: Machine, text: str, what: str) -> Machine:
    return machine.model_copy(update={"protocol": _choice(text, what, get_args(Protocol))})


def _predictors(text: str, what: str) -> list[str]:
    """In bimodal:8,12 the second is a bimodal too."""
    found, kind = [], ""
    for each in split_list(text, what):
        if is_own(each):
            found.append(each)
            continue
        is_whole = not (kind and re.fullmatch(r"[\d.:]+", each))
        kind = each.partition(":")[0] if is_whole else kind
        found += expand_ranges(each if is_whole else f"{kind}:{each}", what)
    return found


def _predictor(machine: Machine, text: str, what: str) -> Machine:
    if is_own(text):
        predictor = Predictor().model_copy(update={"kind": build_part(Path(text), "predictor")})
    else:
        predictor = parse_predictor(text, what)
    return machine.model_copy(update={"predictor": predictor})


def _btb(machine: Machine, text: str, what: str) -> Machine:
    buffer = None if text.strip().lower() == "none" else parse_target_buffer(text, what)
    return machine.model_copy(update={"btb": buffer})


def _return_stack(machine: Machine, text: str, what: str) -> Machine:
    entries = 0 if text.strip().lower() == "none" else parse_size(text, what)
    if entries > MOST_TARGETS:
        raise InputError(f"{what} holds at most {MOST_TARGETS:,} addresses; 16 is usual.")
    return machine.model_copy(update={"return_stack": entries})


def _flag(name: str, machine: Machine, text: str, what: str) -> Machine:
    return machine.model_copy(update={name: _switch(text, what)})


def _level(level: Level, kind: str, usual: str) -> Key:
    return Key(_SHAPE, f"{kind} cache; repeat to compare.  [{usual}]", partial(_cache, level))


def _names(kinds: Any) -> str:
    *first, last = (name for name in get_args(kinds) if name != "none")
    return f"{', '.join(first)} or {last}"


class MachineKeys(Record):
    I1: Annotated[Shapes, _level("I1", "The instruction", "32K,8,64")] = []
    D1: Annotated[Shapes, _level("D1", "The data", "32K,8,64")] = []
    L2: Annotated[Shapes, _level("L2", "A middle", "none")] = []
    LL: Annotated[Shapes, _level("LL", "The last-level", "8M,16,64")] = []
    replacement: Annotated[
        Values,
        Key(
            "LIST",
            f"{_names(Replacement)}; or FILE.c.  [lru]",
            _replacement,
            ("--replacement", "--policy"),
        ),
    ] = []
    random_seed: Annotated[Values, Key("N", "For random replacement.  [1]", _seed)] = []
    write_through: Annotated[
        Values,
        Key(
            "",
            "[write-back]",
            partial(_write_policy, "write_through"),
            ("--write-through/--write-back",),
        ),
    ] = []
    write_allocate: Annotated[
        Values, Key("", "[write-allocate]", partial(_write_policy, "write_allocate"))
    ] = []
    pass_writes: Annotated[
        Values, Key("", "Write-backs reach the next level.", partial(_flag, "pass_writes"))
    ] = []
    inclusion: Annotated[
        Values, Key("LIST", f"L2 and LL are {_names(Inclusion)}.  [none]", _inclusion)
    ] = []
    victim: Annotated[Values, Key("LINES", "A victim buffer beside D1.", _victim)] = []
    TLB: Annotated[Shapes, Key("ENTRIES,WAYS,PAGE", "A data TLB, like 64,4,4K.", _tlb)] = []
    prefetch: Annotated[
        Values, Key("LIST", f"At D1: {_names(Prefetcher)}; or FILE.c.  [none]", _prefetch)
    ] = []
    hints: Annotated[
        Values, Key("", "Prefetch and clflush instructions act.", partial(_flag, "hints"))
    ] = []
    cores: Annotated[
        Values, Key("LIST", "Run threads side by side on so many cores, repeatably.", _cores)
    ] = []
    protocol: Annotated[
        Values, Key("LIST", f"Between cores: {_names(Protocol)}.  [mesi]", _protocol)
    ] = []
    predictor: Annotated[
        Values,
        Key(
            "KIND[:N..]",
            f"{', '.join(KINDS)} or FILE.c; like bimodal:4..16. Repeat to compare.",
            _predictor,
            split=_predictors,
        ),
    ] = []
    btb: Annotated[Shapes, Key("ENTRIES,WAYS", "A branch target buffer, like 512,4.", _btb)] = []
    return_stack: Annotated[
        Values, Key("ENTRIES", "A stack that predicts returns.", _return_stack)
    ] = []

    def given_keys(self) -> list[str]:
        return [name for name, _ in machine_keys() if getattr(self, name)]

    def applied_to_each(
        self,
        machines: Sequence[Machine],
        dashes: str = "--",
        keep_names: bool = True,
        folder: Path = Path(),
    ) -> list[Machine]:
        """Every machine with every combination of the values. C files lie in `folder`."""
        found = list(machines)
        for name, key in machine_keys():
            what = dashes + name.replace("_", "-") if dashes else name
            texts: list[str] = getattr(self, name)
            if not key.has_commas:
                texts = [each for text in texts for each in key.split(text, what)]
            texts = [str(folder / text) if is_own(text) else text for text in texts]
            if len(found) * len(texts) > MOST_MACHINES:
                raise InputError(f"That is over {MOST_MACHINES:,} machines, which is the limit.")
            if texts:
                found = [key.change(machine, text, what) for machine in found for text in texts]
            if texts and name in ALL_LEVELS and not keep_names:
                found = [machine.model_copy(update={"name": "custom"}) for machine in found]
        return found

    def applied_to_one(self, machine: Machine, folder: Path = Path()) -> Machine:
        found, *others = self.applied_to_each([machine], dashes="", folder=folder)
        if others:
            raise InputError("This describes one machine, so give each key one value.")
        return found


def machine_keys() -> Iterator[tuple[str, Key]]:
    for name, field in MachineKeys.model_fields.items():
        yield name, next(each for each in field.metadata if isinstance(each, Key))
