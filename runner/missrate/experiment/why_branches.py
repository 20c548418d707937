"""Gives the costliest branches their causes and their source lines."""

from missrate.analyses.branches.causes import name_causes
from missrate.experiment.prepared import SourceFiles, short_name
from missrate.model.branches import Branches
from missrate.model.machine import Machine
from missrate.model.predictor import Predictor
from missrate.targets.catalogue import load_kernel
from missrate.targets.request import Variant
from missrate.tools.tracer.branches import branches
from missrate.tools.tracer.document import BranchCosts

LONGEST_CODE = 200


def explain_branches(costs: BranchCosts, machine: Machine, variant: Variant) -> Branches:
    found = branches(costs, machine)
    name_causes(found, machine.predictor or Predictor())
    found.has_key = bool(variant.impl) and load_kernel(variant.target).has_key
    placed = [branch for branch in found.costliest if branch.line]
    sources = SourceFiles()
    sources.read((branch.file for branch in placed), variant.source_root)
    for branch in placed:
        branch.file = short_name(branch.file, variant.source_root)
        lines = sources.texts.get(branch.file, "").split("\n")
        if branch.line <= len(lines):
            branch.code = lines[branch.line - 1].strip()[:LONGEST_CODE]
    return found
