"""Names measurements by what sets them apart."""

from collections.abc import Sequence
from typing import get_args

from missrate.model.geometry import LEVELS
from missrate.model.identity import Identity
from missrate.model.machine import Machine
from missrate.model.multicore import Protocol
from missrate.model.predictor import Predictor
from missrate.model.result import Measurement, Value

_NONE = "none"
_PHRASES = {
    ("L2", _NONE): "no L2",
    ("LL", _NONE): "no LL",
    ("cores", 0): "no --cores",
    ("btb", _NONE): "no target buffer",
    ("return_stack", 0): "no return stack",
    ("workers", "per-core"): "a worker a core",
    ("TLB", _NONE): "no TLB",
    ("prefetch", _NONE): "no prefetch",
    ("inclusion", _NONE): "no inclusion",
    ("victim", 0): "no victim buffer",
    ("write_through", "true"): "write-through",
    ("write_through", "false"): "write-back",
    ("write_allocate", "true"): "write-allocate",
    ("write_allocate", "false"): "no-write-allocate",
    ("pass_writes", "true"): "writes passed down",
    ("pass_writes", "false"): "writes not passed down",
    ("hints", "true"): "hints act",
    ("hints", "false"): "hints ignored",
}


def has_only_branches(measurement: Measurement) -> bool:
    """Whether its machine's caches went unused: a trace of branches, or a sweep of predictors."""
    counts, machine = measurement.counts, measurement.machine
    is_traced = measurement.engine == "tracer" and "Bcm" in counts
    return bool(machine and machine.has_caches and is_traced and not {"I1mr", "D1mr"} & set(counts))


def machine_traits(machine: Machine) -> dict[str, Value]:
    """By the keys that set them."""
    branch_traits: dict[str, Value] = {
        "predictor": str(machine.predictor or Predictor()),
        "btb": str(machine.btb or _NONE),
        "return_stack": machine.return_stack,
    }
    if not machine.has_caches:
        return {"machine": machine.name, **branch_traits}
    return {
        "machine": machine.name,
        "I1": str(machine.I1),
        "D1": str(machine.D1),
        "LL": str(machine.LL) if machine.has_LL else _NONE,
        "L2": str(machine.L2 or _NONE),
        "replacement": machine.policy.replacement,
        "random_seed": machine.policy.seed,
        "write_through": str(machine.policy.write_through).lower(),
        "write_allocate": str(machine.policy.write_allocate).lower(),
        "pass_writes": str(machine.pass_writes).lower(),
        "inclusion": machine.policy_of("LL").inclusion,
        "victim": machine.victim,
        "TLB": str(machine.TLB or _NONE),
        "prefetch": machine.policy_of("D1").prefetch,
        "hints": str(machine.hints).lower(),
        "cores": machine.cores,
        "protocol": machine.protocol,
        **branch_traits,
    }


MACHINE_TRAITS = machine_traits(Machine())


def traits(measurement: Measurement) -> dict[str, Value]:
    """A program's own parameter wins over a later trait of the same name."""
    found: dict[str, Value] = {"target": measurement.target, "impl": measurement.impl}
    found |= measurement.parameters
    found.setdefault("function", measurement.function)
    for name, value in (machine_traits(measurement.machine) if measurement.machine else {}).items():
        found.setdefault(name, value)
    return found


def identity(measurement: Measurement) -> Identity:
    return Identity.of(traits(measurement), measurement.machine)


def varying(measurements: Sequence[Measurement]) -> list[str]:
    """The traits that differ, without any that those before it already determine."""
    rows = [traits(measurement) for measurement in measurements]
    chosen: list[str] = []
    distinct = 1
    for name in dict.fromkeys(name for row in rows for name in row):
        count = len({tuple(row.get(each) for each in (*chosen, name)) for row in rows})
        if count > distinct:
            chosen, distinct = [*chosen, name], count
    return chosen


def label(measurement: Measurement, names: Sequence[str]) -> str:
    values = traits(measurement)
    words = [phrase(name, values[name]) for name in names if values.get(name, "") != ""]
    return ", ".join(words) or f"{measurement.target} {measurement.impl}".strip()


def phrase(name: str, value: Value) -> str:
    if (name, value) in _PHRASES:
        return _PHRASES[name, value]
    if name in ("target", "impl", "machine", "mode", "op", "part", "tables", "file", "function"):
        return str(value)
    if name in ("replacement", "inclusion", "predictor") and isinstance(value, str):
        return value
    if name == "btb":
        return f"target buffer {value}"
    if name == "return_stack":
        return f"return stack {value}"
    if name == "protocol" and value in get_args(Protocol):
        return str(value).upper()
    if name in ("bits", "bytes", "rounds", "threads", "cores", "workers"):
        return f"{value} {name.removesuffix('s') if value == 1 else name}"
    return f"-{value}" if name == "opt" else f"{name} {value}"


def describe(measurement: Measurement) -> str:
    return label(measurement, ["target", "impl", *measurement.parameters])


def in_full(measurement: Measurement) -> str:
    """By all its traits, so that it tells the run from any other."""
    return label(measurement, [*traits(measurement)])


def shared_traits(measurements: Sequence[Measurement]) -> list[str]:
    """Those that all have alike, unless they go without saying."""
    rows = [traits(measurement) for measurement in measurements]
    same = [name for name, value in rows[0].items() if all(row.get(name) == value for row in rows)]
    usual = {name: value for name, value in MACHINE_TRAITS.items() if name not in LEVELS}
    if all(map(has_only_branches, measurements)):
        same = [name for name in same if name not in LEVELS]
    return [
        name
        for name in same
        if name not in ("target", "machine", "function")
        and rows[0][name] not in ("", usual.get(name))
    ]
