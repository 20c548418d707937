"""A simulated machine: its caches, their policy and their latencies."""

from typing import Annotated

from pydantic import Field

from missrate.model.errors import InputError
from missrate.model.geometry import LEVELS, Geometry, Level, Policy, is_power_of_two
from missrate.model.record import Record

Cycles = Annotated[float, Field(ge=0, le=1e9)]


class Latencies(Record):
    """In cycles. Each level's comes on top of those before it."""

    clock_mhz: float = Field(ge=0.001, le=1e6)
    instruction: Cycles = 1
    I1: Cycles = 0
    D1: Cycles = 0
    LL: Cycles = 0
    memory: Cycles
    mispredict: Cycles = 0


class Machine(Record):
    name: str = "default"
    I1: Geometry = Geometry(size=32 << 10, ways=8, line=64)
    D1: Geometry = Geometry(size=32 << 10, ways=8, line=64)
    LL: Geometry = Geometry(size=8 << 20, ways=16, line=64)
    policy: Policy = Policy()
    """Applies to the cache under study: D1, or the one that a sweep varies."""
    policy_level: Level = "D1"
    has_caches: bool = True
    """If not, the geometries mean nothing, and no misses are reported."""
    timing: Latencies | None = None

    def cache(self, level: Level) -> Geometry:
        return {"I1": self.I1, "D1": self.D1, "LL": self.LL}[level]

    def with_cache(self, level: Level, geometry: Geometry) -> "Machine":
        if not self.has_caches:
            raise InputError(f"{self.name} has no caches, so it takes no {level}.")
        return self.model_copy(update={level: geometry})

    def beyond_cachegrind(self) -> list[str]:
        shapes = [reason for level in LEVELS for reason in self.cache(level).beyond_cachegrind()]
        return list(dict.fromkeys(shapes + self.policy.differences()))

    def check_policy(self) -> None:
        ways = self.cache(self.policy_level).ways
        if self.policy.replacement == "plru" and not is_power_of_two(ways):
            raise InputError(
                f"Tree-PLRU needs a power of two of ways, and {self.policy_level} has {ways}. "
                f"Use {1 << ways.bit_length() - 1} or {1 << ways.bit_length()} ways."
            )
