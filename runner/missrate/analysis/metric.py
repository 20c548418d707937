"""Arithmetic on counts, such as `4 * hits + 100 * misses`, for rubrics, studies and gates."""

import ast
import re
from fractions import Fraction

from missrate.model.counts import EVENTS, TRACER_EVENTS, Counts
from missrate.model.errors import suggestion

LONGEST_METRIC = 300

DERIVED = {
    "instructions": "Ir",
    "reads": "Dr",
    "writes": "Dw",
    "accesses": "Dr + Dw",
    "misses": "D1mr + D1mw",
    "hits": "accesses - misses",
    "miss_rate": "100 * misses / accesses",
    "hit_rate": "100 * hits / accesses",
    "LL_misses": "ILmr + DLmr + DLmw",
    "branches": "Bc + Bi",
    "mispredicts": "Bcm + Bim",
    "mispredict_rate": "100 * mispredicts / branches",
}
_NAMES = {name.lower(): name for name in (*DERIVED, *EVENTS, *TRACER_EVENTS)}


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
        return _value(ast.parse(metric.strip(), mode="eval").body, counts)
    except SyntaxError as error:
        raise ValueError(f"{metric!r} is not arithmetic like 4 * hits + 100 * misses") from error


def check(metric: str) -> None:
    evaluate(metric, dict.fromkeys(_NAMES.values(), 1))


def zero_divisor(metric: str, counts: Counts) -> str:
    """What the metric divides by that is 0, if anything. Only a rubric then gives it a value."""
    for node in ast.walk(ast.parse(metric.strip(), mode="eval")):
        match node:
            case ast.BinOp(_, ast.Div(), divisor) if not _value(divisor, counts):
                return ast.unparse(divisor)
            case ast.Name(id=typed) if (name := _NAMES[typed.lower()]) in DERIVED:
                if inner := zero_divisor(DERIVED[name], counts):
                    return inner
    return ""


def _value(node: ast.expr, counts: Counts) -> Fraction:
    match node:
        case ast.Constant(value=int(number) | float(number)):
            return exact(number)
        case ast.Name(id=typed):
            if (name := _NAMES.get(typed.lower())) is None:
                raise ValueError(f"{typed} is not a count. {suggestion(typed, _NAMES.values())}")
            return evaluate(DERIVED[name], counts) if name in DERIVED else Fraction(counts[name])
        case ast.BinOp(left, ast.Add(), right):
            return _value(left, counts) + _value(right, counts)
        case ast.BinOp(left, ast.Sub(), right):
            return _value(left, counts) - _value(right, counts)
        case ast.BinOp(left, ast.Mult(), right):
            return _value(left, counts) * _value(right, counts)
        case ast.BinOp(left, ast.Div(), right):
            # No misses in no accesses is a rate of 0.
            return _value(left, counts) / (_value(right, counts) or 1)
    raise SyntaxError
