"""What was measured, as a value that can be compared and be a dictionary's key."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from missrate.model.machine import Machine
from missrate.model.result import Value


@dataclass(frozen=True)
class Identity:
    traits: frozenset[tuple[str, Value]]
    """The target, its parameters and so on, by name."""
    machine: Machine | None = field(default=None, hash=False)
    """Compared whole, since its traits leave out latencies and the lower levels' policies."""

    @classmethod
    def of(cls, traits: Mapping[str, Value], machine: Machine | None = None) -> "Identity":
        return cls(frozenset(traits.items()), machine)

    def ignoring(self, *names: str) -> "Identity":
        kept = frozenset((name, value) for name, value in self.traits if name not in names)
        return Identity(kept, self.machine)
