"""Asks which data the TLB misses on, and tries huge pages in the same run."""

from dataclasses import dataclass

from missrate.analyses.base import Analysis, Traced
from missrate.analyses.pages import cure
from missrate.analyses.pages.reading import Counted, misses_by_data
from missrate.analyses.pages.result import Pages
from missrate.experiment.subjects import Subject
from missrate.model.machine import Machine
from missrate.model.units import HUGE_PAGE
from missrate.targets import elf
from missrate.tools.tracer.plan import Plan, word


@dataclass(frozen=True)
class PageMisses(Analysis):
    name = "pages"
    needs_data = needs_names = True

    tries_huge_pages: bool = False
    zeroed: int = 0
    """Where the variables without initial values start, or 0."""

    def words(self, plan: Plan) -> list[str]:
        return [word("pages", trials=self.tries_huge_pages, zeroed=self.zeroed)]

    def add_to(self, run: Traced, subject: Subject) -> None:
        (counted,) = run.findings.answers("pages", Counted)
        trial, advice = cure.judged(counted, run)
        result = Pages(data=misses_by_data(counted, run.findings), trial=trial)
        self.store(run.measurement, result.model_dump())
        # Measurements of one run share the list too.
        run.measurement.advice = [*run.measurement.advice, *advice]


def wanted(subject: Subject, machine: Machine) -> list[Analysis]:
    if subject.trace or not (machine.TLB and machine.has_caches):
        return []
    if not subject.is_own_program or machine.TLB.page >= HUGE_PAGE:
        return [PageMisses()]
    with elf.open_elf(subject.variant.build().executable) as program:
        section = program.get_section_by_name(".bss")
        return [PageMisses(tries_huge_pages=True, zeroed=section["sh_addr"] if section else 0)]
