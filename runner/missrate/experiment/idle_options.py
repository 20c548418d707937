"""An option that can have no effect on a request gets a note, in every command and in studies.

`--btb` on a trace of data accesses is one. Each option that can be idle has a line in `REASONS`,
which says why it is idle for one measurement. It gets a note if it is idle for them all."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from missrate.analysis.words import listed
from missrate.experiment.run import RunRequest
from missrate.machine.keys import MachineKeys
from missrate.model.geometry import ALL_LEVELS, LOWER_LEVELS, Level
from missrate.model.machine import Machine
from missrate.model.result import Measurement, Result
from missrate.targets.catalogue import kernel_parameters
from missrate.targets.user_build import is_nasm
from missrate.tools.tracer.plan import Plan

if TYPE_CHECKING:
    from missrate.experiment.study_file import StudyFile

_FORMATS_WITH_FETCHES = ("din", "xdin", "lackey")


@dataclass(frozen=True)
class Case:
    """One measurement. Each method gives a reason why something cannot matter, or else ""."""

    options: Mapping[str, Any]
    result: Result
    measurement: Measurement
    machine: Machine

    @property
    def is_one_pass(self) -> bool:
        """Such a sweep simulates only its level, and the levels that feed it."""
        is_traced_sweep = self.result.grid and self.measurement.engine == "tracer"
        return bool(is_traced_sweep) and not Plan(self.machine).sweeps_whole_machines

    def no_caches(self) -> str:
        if self.measurement.trace == "branches":
            return "a trace of branches has no accesses"
        if self.result.kind == "sweep" and not (self.result.grid or self.machine.cores):
            return "a sweep of predictors leaves the caches out"
        return "" if self.machine.has_caches else f"{self.machine.name} has no caches"

    def left_out_of_sweep(self, part: str) -> str:
        swept = self.machine.policy_level
        above = ALL_LEVELS[: ALL_LEVELS.index(swept)] if swept in LOWER_LEVELS else ()
        if self.is_one_pass and part not in (swept, *above):
            return f"a sweep of {swept} does not simulate {part}"
        return ""

    def no_fetches(self) -> str:
        measurement = self.measurement
        may_have_them = self.result.grid and measurement.trace in _FORMATS_WITH_FETCHES
        # A long access is cut to the shortest line, which may be I1's.
        is_cut = any(caveat.kind == "cut" for caveat in measurement.caveats)
        if not measurement.trace or "Ir" in measurement.counts or may_have_them or is_cut:
            return ""
        return "the trace has no instruction fetches"

    def unused(self, level: Level) -> str:
        reason = self.no_caches() or self.left_out_of_sweep(level)
        return reason or (self.no_fetches() if level == "I1" else "")

    def studied_cache_unused(self) -> str:
        return self.unused(self.machine.policy_level)

    def nothing_to_replace(self) -> str:
        level = self.machine.policy_level
        if self.machine.cache(level).ways == 1:
            return self.unused(level) or f"{level} is direct-mapped, so a line has only one place"
        return self.unused(level)

    def nothing_random(self) -> str:
        if self.machine.policy.replacement == "random":
            return self.nothing_to_replace()
        return self.studied_cache_unused() or "--replacement is not random"

    def only_reads(self) -> str:
        is_read_only = self.measurement.trace and self.measurement.counts.get("Dw") == 0
        return "the trace has no writes" if is_read_only else ""

    def no_writes(self) -> str:
        of_code = "I1 is never written" if self.machine.policy_level == "I1" else ""
        return self.studied_cache_unused() or of_code or self.only_reads()

    def no_writes_to_pass(self) -> str:
        machine = self.machine
        if machine.policy_level not in LOWER_LEVELS and self.is_one_pass:
            return self.left_out_of_sweep("the levels below it")
        # A write that passes D1 by, or covers a whole line, is counted otherwise even in memory.
        fills_on_every_miss = machine.policy_of("D1").write_allocate and machine.D1.line > 32
        unreached = self.no_lower_level() if fills_on_every_miss else ""
        return self.no_caches() or self.only_reads() or unreached

    def no_lower_level(self) -> str:
        has_one = self.machine.levels_below("D1")
        return self.no_caches() or ("" if has_one else "the machine has neither L2 nor LL")

    def no_hints(self) -> str:
        measurement = self.measurement
        if reason := self.no_caches():
            return reason
        may_have_them = self.result.grid and measurement.trace in ("din", "xdin")
        if measurement.trace and not ("flushes" in measurement.counts or may_have_them):
            return "the trace has no prefetch or flush instructions"
        if self.machine.obeys_hints and not self.machine.hints:
            return "prefetch and flush instructions always act beside a prefetcher"
        return ""

    def no_cores(self) -> str:
        return "" if self.machine.cores else "the machine has no --cores"

    def no_branches(self) -> str:
        if self.measurement.trace not in ("", "branches"):
            return "the trace has no branches"
        return self.left_out_of_sweep("branch prediction")

    def no_native_run(self) -> str:
        if self.measurement.trace:
            return "a trace cannot be run natively"
        return "--no-perf leaves the native runs out" if self.options.get("no_perf") else ""

    def no_own_program(self) -> str:
        return "the target is a kernel, not a program of your own" if self.measurement.impl else ""

    def no_kernel(self) -> str:
        return "" if self.measurement.impl else "no target is a kernel"

    def no_parameter(self, name: str) -> str:
        return "" if name in self.measurement.parameters else "no target has such a parameter"

    def no_nasm(self) -> str:
        sources = map(Path, self.measurement.target.split())
        return "" if any(map(is_nasm, sources)) else "no source is NASM's"

    def nothing_compiled(self) -> str:
        return "" if "opt" in self.measurement.parameters else "no source is C or C++"

    def no_iv(self) -> str:
        return "ECB has no IV" if self.measurement.parameters.get("mode") == "ecb" else ""

    def no_trace(self) -> str:
        measurement = self.measurement
        return "" if measurement.trace or measurement.saved_trace else "no target is a trace"


REASONS: dict[str, Callable[[Case], str]] = {
    "I1": lambda case: case.unused("I1"),
    "D1": lambda case: case.unused("D1"),
    "L2": lambda case: case.unused("L2"),
    "LL": lambda case: case.unused("LL"),
    **dict.fromkeys(("size", "assoc", "line", "cache"), Case.studied_cache_unused),
    "replacement": Case.nothing_to_replace,
    "random_seed": Case.nothing_random,
    **dict.fromkeys(("write_through", "write_allocate"), Case.no_writes),
    "pass_writes": Case.no_writes_to_pass,
    "inclusion": Case.no_lower_level,
    **dict.fromkeys(("victim", "prefetch"), lambda case: case.unused("D1")),
    "TLB": lambda case: case.no_caches() or case.left_out_of_sweep("the TLB"),
    "hints": Case.no_hints,
    "protocol": Case.no_cores,
    **dict.fromkeys(("predictor", "btb", "return_stack"), Case.no_branches),
    "repeat": Case.no_native_run,
    **dict.fromkeys(
        ("args", "param", "cflags", "cc", "stdin", "env", "prepare", "any_status"),
        Case.no_own_program,
    ),
    "impl": Case.no_kernel,
    "nasmflags": Case.no_nasm,
    "opt": Case.nothing_compiled,
    "iv": Case.no_iv,
    "trace": Case.no_trace,
}


def notes(options: Mapping[str, Any], results: Sequence[Result], dashes: str = "--") -> list[str]:
    """`options` are those that were given, by their keywords. A file's keys have no `dashes`."""
    idle: dict[str, list[str]] = {}
    for name, value in options.items():
        if _is_asked_for(name, value) and (reason := _reason(name, options, results)):
            idle.setdefault(reason, []).append(_spelling(name, value) if dashes else f"`{name}`")
    return [
        f"{listed(names, len(names))} {'has' if len(names) == 1 else 'have'} no effect: "
        f"{reason.replace('--', dashes)}."
        for reason, names in idle.items()
    ]


def notes_on_study(file: StudyFile, by_experiment: Sequence[Sequence[Result]]) -> list[str]:
    """A key at the top of the file is idle only if it is for every experiment that takes it."""
    own_keys = [own.model_fields_set for own in file.experiment] or [set()]
    found = []
    for key in sorted(file.model_fields_set):
        takers = zip(own_keys, by_experiment, strict=True)
        results = [result for keys, some in takers if key not in keys for result in some]
        found += notes({key: getattr(file, key)}, results, dashes="")
    for settings, keys, some in zip(file.experiments(), own_keys, by_experiment, strict=True):
        options = {key: getattr(settings, key) for key in sorted(keys)}
        found += [f"{settings.title}: {note}" for note in notes(options, some, dashes="")]
    return found


def _is_asked_for(name: str, value: Any) -> bool:
    """The command line also hands over the defaults of what was not typed."""
    if name == "repeat":
        return bool(value != RunRequest.repeat)
    return bool(value) or (value is False and name in MachineKeys.model_fields)


def _reason(name: str, options: Mapping[str, Any], results: Sequence[Result]) -> str:
    is_parameter = name in kernel_parameters()
    if not (is_parameter or name in REASONS):
        return ""
    reasons: dict[str, None] = {}
    for result in results:
        for measurement in result.measurements:
            case = Case(options, result, measurement, measurement.machine or Machine())
            if not (reason := case.no_parameter(name) if is_parameter else REASONS[name](case)):
                return ""
            reasons[reason] = None
    return ", or ".join(reasons)


def _spelling(name: str, value: Any) -> str:
    if value is False:
        name = "write_back" if name == "write_through" else f"no_{name}"
    return f"--{name.replace('_', '-')}"
