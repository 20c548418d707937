"""Machine files: the shipped ones and the user's own."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from missrate.host import probe, resources
from missrate.host.toml_file import load_toml
from missrate.model.errors import InputError
from missrate.model.geometry import Geometry, Level, Policy, parse_geometry
from missrate.model.machine import Latencies, Machine
from missrate.model.record import Record

CacheEntry = str | list[int | str] | dict[str, int | str] | None


class MachineFile(Record):
    summary: str = ""
    source: str = ""
    from_host: bool = False
    I1: CacheEntry = None
    D1: CacheEntry = None
    LL: CacheEntry = None
    policy: Policy = Policy()
    caches: bool = True
    timing: Latencies | None = None

    def applied_to(self, machine: Machine) -> Machine:
        caches = probe.host_caches() if self.from_host else {}
        entries: dict[Level, CacheEntry] = {"I1": self.I1, "D1": self.D1, "LL": self.LL}
        for level, entry in entries.items():
            if entry is not None:
                caches[level] = _geometry(entry, level)
        for level, geometry in caches.items():
            machine = machine.with_cache(level, geometry)
        return machine.model_copy(update={"policy": self.policy})

    def machine(self, name: str, origin: Path) -> Machine:
        try:
            return self.applied_to(Machine(name=name, has_caches=self.caches, timing=self.timing))
        except InputError as error:
            raise InputError(f"{origin}: {error}") from error


def _geometry(entry: str | list[int | str] | dict[str, int | str], what: str) -> Geometry:
    if isinstance(entry, dict):
        named = {key.lower().replace("assoc", "ways"): value for key, value in entry.items()}
        entry = [named.pop(key) for key in ("size", "ways", "line") if key in named] + list(named)
    return parse_geometry(entry if isinstance(entry, str) else ",".join(map(str, entry)), what)


def load_machine(name: str) -> Machine:
    path = resources.shipped_or_file("machines", name, "machine")
    described = load_toml(path, MachineFile)
    if not described.model_fields_set:
        raise InputError(f'{path} is empty. Describe a cache in it, like D1 = "16K,4,32".')
    return described.machine(path.stem, path)


def with_caches(
    machines: Sequence[Machine], texts: Mapping[Level, Sequence[str]], keep_names: bool
) -> list[Machine]:
    """Every machine with every combination of the caches that are given."""
    found = list(machines)
    for level, given in texts.items():
        if caches := dict.fromkeys(parse_geometry(text, f"--{level}") for text in given):
            found = [machine.with_cache(level, cache) for machine in found for cache in caches]
            for machine in found:
                machine.name = machine.name if keep_names else "custom"
    return found
