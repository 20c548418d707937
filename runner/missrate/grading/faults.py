"""The faults of a submission that are not in its answers. Each gives a status in grades.csv."""

from functools import partial

from missrate.model.errors import TargetError

refusal = partial(TargetError, status="refused")
compile_error = partial(TargetError, status="compile-error")
violation = partial(TargetError, status="rule-violation")
forbidden = partial(TargetError, status="forbidden")
