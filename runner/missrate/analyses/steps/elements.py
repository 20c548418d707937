"""Gives a window's data their types, so that a step can be called a[3][5]."""

from collections.abc import Sequence
from pathlib import Path

from missrate.analyses.steps.reading import Reached
from missrate.model.program import Layout
from missrate.model.steps import Datum, Steps
from missrate.targets.data_types import DataType, open_variables
from missrate.targets.functions import Function
from missrate.targets.stack_frames import holds


def add_global_types(data: Sequence[Datum], layout: Layout, executable: Path) -> None:
    with open_variables(executable) as variables:
        for datum in data:
            size = datum.high - datum.low
            symbols = [s for s in layout.data if s.name == datum.name and s.high - s.low == size]
            if len(symbols) == 1:
                _add_type(datum, variables.of(symbols[0]).type)


def add_local_types(
    steps: Steps, reached: Sequence[Reached], functions: Sequence[Function]
) -> None:
    arrays = [array for function in functions for array in function.frame.arrays]
    for step, how in zip(steps.steps, reached, strict=True):
        if how.local and not (datum := steps.data[step.datum]).is_local:
            datum.is_local = True
            _add_type(datum, arrays[how.local - 1].type)


def add_views(steps: Steps, reached: Sequence[Reached], functions: Sequence[Function]) -> None:
    numbers: dict[tuple[int, ...], int] = {}
    for at, (step, how) in enumerate(zip(steps.steps, reached, strict=True)):
        if not how.function:
            continue
        function, block = functions[how.function - 1], steps.data[step.datum]
        parameter = function.parameters[how.parameter]
        target, instruction = parameter.target, how.instruction
        if not function.has_code_at(instruction) or holds(function.inlined, instruction):
            continue
        length = (block.high - how.pointer) // target.size if target.size else 0
        if not how.pointer <= step.address < how.pointer + length * target.size:
            continue
        if length > 1 and target.may_be_longer:
            continue
        if (key := (step.datum, how.function, how.parameter, how.pointer)) not in numbers:
            numbers[key] = len(steps.views)
            steps.views.append(Datum(name=parameter.name, low=how.pointer, high=block.high))
            _add_type(steps.views[-1], DataType(length * target.size, element=target))
        steps.viewed.append((at, numbers[key]))


def _add_type(datum: Datum, found: DataType) -> None:
    while found.element and found.element.size:
        datum.dimensions.append(found.size // found.element.size)
        found = found.element
        datum.element = found.size
