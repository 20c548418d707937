"""Which part of a program's work is counted."""

from dataclasses import dataclass, replace

from missrate.experiment.prepared import Prepared
from missrate.model.counts import Counts
from missrate.model.errors import InputError, TargetError
from missrate.model.program import Layout
from missrate.model.result import Measurement
from missrate.model.steps import Window
from missrate.targets.request import Variant


@dataclass(frozen=True)
class Focus:
    function: str = ""
    only: tuple[str, ...] = ()
    explain: bool = False
    more_functions: tuple[str, ...] = ()
    """Each is counted in a measurement of its own."""
    calls: bool = False
    window: Window | None = None
    """The accesses to record one by one."""

    def functions(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.function, *self.more_functions))))

    def each(self) -> list["Focus"]:
        return [
            replace(self, function=name, more_functions=()) for name in self.functions() or [""]
        ]

    def needs(self) -> list[str]:
        """What cachegrind cannot do of this."""
        asked = {"--function": self.function, "--only": self.only, "--explain": self.explain}
        asked |= {"--calls": self.calls, "`profile step`": bool(self.window)}
        return [option for option, value in asked.items() if value]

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
