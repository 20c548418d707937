"""Arithmetic on counts, such as `4 * hits + 100 * misses`, for rubrics, studies and gates."""

import ast
import operator
import re
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction

from missrate.analysis.registry import FIGURES, Figure, named
from missrate.model.counts import ALL_EVENTS, Counts
from missrate.model.errors import suggestion

LONGEST_METRIC = 300
_OPERATIONS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


def exact(number: float) -> Fraction:
    """The decimal that was typed, not its nearest binary fraction."""
    return Fraction(str(number))


def evaluate(metric: str, counts: Counts) -> Fraction:
    """Exact, so that a value on a threshold falls on the same side everywhere."""
    if len(metric) > LONGEST_METRIC:
        raise ValueError(f"a metric is limited to {LONGEST_METRIC} characters")
    try:
        # Python would also print a warning about text like `4hits`.
        if re.search(r"\b[\d.]+[a-df-zA-DF-Z]", metric):
            raise SyntaxError
        return value_of(metric, counts, {})
    except SyntaxError as error:
        raise ValueError(f"{metric!r} is not arithmetic like 4 * hits + 100 * misses") from error


def check(metric: str) -> None:
    evaluate(metric, dict.fromkeys(ALL_EVENTS, 1))


def zero_divisor(metric: str, counts: Counts) -> str:
    """What the metric divides by that is 0, if anything. Only a rubric then gives it a value."""
    for node in ast.walk(ast.parse(metric.strip(), mode="eval")):
        match node:
            case ast.BinOp(_, ast.Div(), divisor) if not value_of(ast.unparse(divisor), counts, {}):
                return ast.unparse(divisor)
            case ast.Name(id=typed) if (figure := _figure(typed)).formulas:
                if inner := zero_divisor(_formula(figure, counts), counts):
                    return inner
    return ""


def _figure(typed: str) -> Figure:
    figure = FIGURES.get(typed.lower())
    if figure is None:
        usual_first = sorted(
            named("simulated"), key=lambda name: not FIGURES[name.lower()].formulas
        )
        # Rubrics, studies and gates all know `cycles`, and deal with it before they come here.
        raise ValueError(f"{typed} is not a count. {suggestion(typed, ['cycles', *usual_first])}")
    if figure.basis != "simulated":
        raise ValueError(f"{typed} is {figure.basis}, and only counts can be used here.")
    return figure


def _formula(figure: Figure, counts: Counts) -> str:
    for formula in figure.formulas[:-1]:
        with suppress(KeyError):
            evaluate(formula, counts)
            return formula
    return figure.formulas[-1]


def value_of(
    metric: str, counts: Counts, own: Mapping[str, int | Fraction], for_zero: int | Fraction = 1
) -> Fraction:
    """A name in `own`, in lower case, hides a count. `for_zero` stands in for a divisor of 0."""

    def value(node: ast.expr) -> Fraction:
        match node:
            case ast.Constant(value=int(number) | float(number)):
                return exact(number)
            case ast.Name(id=typed) if typed.lower() in own:
                return Fraction(own[typed.lower()])
            case ast.Name(id=typed):
                if (figure := _figure(typed)).formulas:
                    return evaluate(_formula(figure, counts), counts)
                return Fraction(counts[figure.name])
            case ast.BinOp(left, ast.Div(), right):
                # No misses in no accesses is a rate of 0.
                return value(left) / (value(right) or for_zero)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATIONS:
                return Fraction(_OPERATIONS[type(sign)](value(left), value(right)))
        raise SyntaxError

    return value(ast.parse(metric.strip(), mode="eval").body)
