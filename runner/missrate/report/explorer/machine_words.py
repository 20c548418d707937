"""The words of a command that choose one machine of a sweep."""

import shlex
from collections.abc import Iterator
from pathlib import PurePath

from missrate.machine.table import KEYS, machine_traits
from missrate.model.counts import EVENTS
from missrate.model.geometry import LEVELS, Policy
from missrate.model.machine import Machine
from missrate.model.own_part import file_of, is_own
from missrate.model.result import Measurement, Result, Value
from missrate.model.units import format_size
from missrate.report.explorer import asked
from missrate.report.explorer.asked import NoCommandError, option

_OF_A_POLICY = {name for name, key in KEYS.items() if key.stored and not key.stored.level}


class MachineWords:
    """The request says which options were given, and the machine what each came to."""

    def __init__(self, result: Result) -> None:
        self.request = result.request
        self.level = result.grid.level if result.grid else None
        machines = [point.machine for point in result.measurements if point.machine]
        self.has_one_name = len({machine.name for machine in machines}) == 1
        self.has_caveats = any(point.caveats for point in result.measurements)
        first = machines[0]
        self.keys = self.request.keys() & machine_traits(first).keys()
        if not self.level and "machine" not in self.keys:
            self.keys.add("predictor")
        if first.name == "host":
            self.keys |= set(LEVELS)
        if self._may_have_moved_its_policy(first):
            self.keys = self.keys - {"machine"} | set(LEVELS) | _OF_A_POLICY
        # A policy's options and the count of evictions are D1's in `profile run`, but the swept
        # level's in a sweep.
        studies_level = self.keys & _OF_A_POLICY or "evictions" in result.measurements[0].counts
        self.is_sweep = self.level not in (None, "D1") and bool(studies_level)

    def _may_have_moved_its_policy(self, machine: Machine) -> bool:
        """The first release gave a machine file's [policy] to the swept level, not to D1."""
        is_plain = not (machine.is_hierarchy or machine.other_policies or machine.predictor)
        has_policy = machine.policy != Policy() and not is_own(machine.policy.replacement)
        return "machine" in self.keys and self.level not in (None, "D1") and is_plain and has_policy

    def of(self, measurement: Measurement) -> str:
        machine = measurement.machine
        assert machine
        words = []
        for name, value in machine_traits(machine).items():
            is_from_traces = name == "cores" and value and measurement.trace
            if name != self.level and (name in self.keys or is_from_traces):
                words += self._setting(name, value)
        return shlex.join([*words, *self._engine(measurement, machine), *self._point(machine)])

    def _setting(self, name: str, value: Value) -> list[str]:
        if name == "machine":
            return option(name, self._machine_file(str(value)))
        if not KEYS[name].metavar:
            return [KEYS[name].options[value == "false"]]
        if is_own(value):
            files = set(asked.items(self.request[name]))
            value = _the_one([path for path in files if PurePath(path).name == file_of(str(value))])
        return option(name, "none" if (name, value) == ("cores", 0) else value)

    def _machine_file(self, name: str) -> str:
        given = self.request["machine"]
        if self.has_one_name:
            return asked.comma_list(given)
        files = set(asked.items(given))
        return _the_one([path for path in files if PurePath(path).stem.lower() == name.lower()])

    def _engine(self, measurement: Measurement, machine: Machine) -> list[str]:
        """Named where `profile run` might take cachegrind, and count less or otherwise."""
        counts_more = self.level and measurement.counts.keys() - EVENTS.keys()
        is_asked_for = str(self.request.get("engine", "auto")).lower() != "auto"
        if is_asked_for or ((self.has_caveats or counts_more) and not machine.beyond_cachegrind()):
            return option("engine", measurement.engine)
        return []

    def _point(self, machine: Machine) -> Iterator[str]:
        if not self.level:
            return
        cache = machine.cache(self.level)
        if self.is_sweep:
            yield from ("--cache", self.level, "--size", format_size(cache.size))
            yield from ("--assoc", str(cache.ways), "--line", str(cache.line))
        else:
            yield from option(self.level, cache)


def _the_one(files: list[str]) -> str:
    if len(files) != 1:
        raise NoCommandError("several of the sweep's files have the same name")
    return files[0]
