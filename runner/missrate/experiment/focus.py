"""Which part of a program's work is counted."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from missrate.experiment.prepared import Prepared
from missrate.model.counts import Counts
from missrate.model.errors import InputError, TargetError
from missrate.model.program import Layout
from missrate.model.result import Measurement
from missrate.model.steps import Window
from missrate.targets.request import Variant


@dataclass(frozen=True)
class Focus:
    """A field has the name of its option, which is also its keyword and its key in a study."""

    function: str = ""
    only: tuple[str, ...] = ()
    explain: bool = False
    more_functions: tuple[str, ...] = ()
    """Each is counted in a measurement of its own."""
    calls: bool = False
    window: Window | None = None
    """The accesses to record one by one."""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Focus":
        """Takes its own from a command's options or a study's keys."""
        given = {name: options[name] for name in FOCUS_OPTIONS if name in options}
        first, *more = given.pop("function", None) or [""]
        only = tuple(dict.fromkeys(given.pop("only", ())))
        return cls(first, only, more_functions=tuple(more), **given)

    def functions(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.function, *self.more_functions))))

    def each(self) -> list["Focus"]:
        return [
            replace(self, function=name, more_functions=()) for name in self.functions() or [""]
        ]

    def needs(self) -> list[str]:
        """What cachegrind cannot do of this."""
        asked = [f"--{name.replace('_', '-')}" for name in FOCUS_OPTIONS if getattr(self, name)]
        return [*asked, "`profile step`"] if self.window else asked

    def layout(self, ready: Prepared, names_data: bool = False) -> Layout:
        if not (self.needs() or names_data):
            return Layout()
        from missrate.targets import symbols
        from missrate.targets.fields import with_fields

        parts = ready.job.message_parts
        found = symbols.layout(ready.program.executable, self.function, self.only, parts)
        has_types = self.explain and not ready.variant.impl
        return with_fields(found, ready.program.executable) if has_types else found

    def applied_to(self, variant: Variant) -> tuple[Variant, list[str]]:
        """An inlined call has no entry, and its work would go uncounted. Such a program is built
        again, with a note that says so."""
        notes = []
        for name in self.functions():
            from missrate.targets import symbols

            if not symbols.is_inlined(variant.build().executable, name):
                continue
            rebuild = variant.build_without_inlining
            if not rebuild or symbols.is_inlined(rebuild().executable, name):
                raise InputError(
                    f"--function {name}: the compiler inlined it, so its calls cannot be told "
                    "apart. Name its caller, or build without optimisation (--opt O0)."
                )
            variant = replace(variant, build=rebuild)
            notes.append(
                f"The compiler inlined {name}, so the program was built with -fno-inline. To keep "
                "other inlining, mark it __attribute__((noinline))."
            )
        return variant, notes

    def stamp(self, measurement: Measurement, counts: Counts) -> None:
        if self.function and not counts["Ir"]:
            raise TargetError(f"--function {self.function}: the program never called it.")
        measurement.function, measurement.only = self.function, list(self.only)
        measurement.counts = counts


FOCUS_OPTIONS = [
    field.name for field in fields(Focus) if field.name not in ("more_functions", "window")
]
