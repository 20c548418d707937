"""What the plan and the experiment expect of an analysis."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from missrate.experiment.subjects import Subject
    from missrate.model.result import Measurement
    from missrate.tools.tracer.findings import Findings
    from missrate.tools.tracer.notices import Notices
    from missrate.tools.tracer.plan import Plan


class Traced(NamedTuple):
    """What one plan got from a recording, and the measurement that is being made of it."""

    measurement: Measurement
    findings: Findings
    notices: Notices


class Analysis:
    """Each request.py has a subclass of this. If an option asks for the analysis, the file also has
    a function `wanted(subject, machine)`, which lists what is to be put in the plan."""

    name: ClassVar[str]
    """That of its folder."""
    needs_data: ClassVar[bool] = False
    """Whether the simulator must know which variable or heap block each address belongs to."""
    needs_names: ClassVar[bool] = False
    """Whether inlined library code and stripped code must get better names than cachegrind's."""
    tool_flags: tuple[str, ...] = ()
    """The recorder's flags, if the stream must hold more than it usually does."""

    def words(self, plan: Plan) -> list[str]:
        """The simulator's arguments. Each starts an analysis in c/simulate/analyses."""
        return [self.name]

    def descriptors(self) -> dict[int, int]:
        """Open files to lend to the simulator: our descriptors, by the numbers that it uses."""
        return {}

    def add_to(self, run: Traced, subject: Subject) -> None:
        """Stores the result in `run.measurement`, which by then has its counts and the results of
        the analyses that stand before this one in the list."""

    def store(self, measurement: Measurement, result: object) -> None:
        """`result` is made of what JSON can hold: dicts, lists, strings and numbers."""
        # Measurements of one run are copies that share the dict, so it is not changed in place.
        measurement.analyses = {**measurement.analyses, self.name: result}
