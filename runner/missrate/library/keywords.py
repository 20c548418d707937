"""The keywords of each function: its command's options, a line each."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, TypedDict, get_args, get_type_hints

from missrate.library import values
from missrate.library.values import (
    Arguments,
    Choices,
    File,
    Flags,
    Hex,
    List,
    Moment,
    Numbers,
    Pairs,
    Parameter,
    Seconds,
    Setting,
    Shape,
    Switch,
    Text,
    Whole,
    Words,
    listed,
    one_of,
    whole,
)
from missrate.model.errors import InputError, suggestion
from missrate.model.geometry import ALL_LEVELS, parse_ways
from missrate.model.program import TraceFormat
from missrate.model.steps import MOST_STEPS
from missrate.model.units import parse_numbers, split_list

_OTHER_SPELLINGS = {"ways": "assoc", "level": "cache", "policy": "replacement"}


class Saving(TypedDict, total=False):
    out: File


class Working(Saving, total=False):
    jobs: Annotated[Whole, whole(1, 1024)]


class KernelKeywords(TypedDict, total=False):
    impl: Choices
    opt: Choices
    seed: Annotated[Words | None, listed(parse_numbers, may_be_blank=True)]
    key: Hex
    iv: Hex
    input: File
    output: File
    timeout: Seconds
    # The parameters in profiles/kernels.
    bits: Parameter
    mode: Parameter
    op: Parameter
    rounds: Parameter
    bytes: Parameter
    n: Parameter
    nodes: Parameter
    tables: Parameter
    increments: Parameter
    workers: Parameter


class TargetKeywords(KernelKeywords, total=False):
    args: Arguments
    cflags: Flags
    nasmflags: Flags
    cc: Choices
    arch: Annotated[Whole, one_of(64, 32)]
    stdin: File
    param: Pairs
    env: Pairs
    prepare: Flags
    any_status: Switch


class SimulationKeywords(TargetKeywords, Working, total=False):
    function: Annotated[Words | None, listed(values.names, may_be_blank=True)]
    only: Annotated[Words | None, listed(values.names)]
    trace: Annotated[str | None, one_of(*get_args(TraceFormat))]
    engine: Annotated[str | None, one_of("auto", "tracer", "cachegrind")]
    machine: Annotated[Words | None, listed(values.files, may_be_blank=True)]
    # The keys in machine/table.py. mypy can check a keyword only if it is written out.
    I1: Shape
    D1: Shape
    L2: Shape
    LL: Shape
    replacement: Setting
    random_seed: Setting
    write_through: Setting
    write_allocate: Setting
    pass_writes: Setting
    inclusion: Setting
    victim: Setting
    TLB: Shape
    prefetch: Setting
    hints: Setting
    cores: Setting
    protocol: Setting
    predictor: Setting
    btb: Shape
    return_stack: Setting


class RunKeywords(SimulationKeywords, total=False):
    explain: Switch
    calls: Switch
    pipeline: Switch
    pipeline_cpu: Text
    repeat: Annotated[Whole, whole(1, 1000)]
    no_perf: Switch
    save_trace: File


class StepKeywords(RunKeywords, total=False):
    addresses: Annotated[Words | None, values.comma_list]
    word: Annotated[Whole, one_of(1, 2, 4, 8, 16)]
    first: Annotated[Whole, whole(1, 10**18)]
    count: Annotated[Whole, whole(1, MOST_STEPS)]
    branches: Switch
    worksheet: Switch


class SweepKeywords(SimulationKeywords, total=False):
    size: Annotated[Words | None, listed(parse_numbers, may_be_blank=True)]
    assoc: Annotated[Words | None, listed(partial(parse_numbers, parse=parse_ways))]
    line: Numbers
    cache: Annotated[str | None, one_of(*ALL_LEVELS)]
    verify: Annotated[Whole, whole(0, 10**18)]


class BenchKeywords(KernelKeywords, Saving, total=False):
    peers: Switch
    part: Annotated[Words | None, listed(lambda text, what: split_list(text.lower(), what))]
    threads: Numbers
    samples: Annotated[Whole, whole(7, 10_000)]
    cpu: Annotated[Whole, whole(0, 1023)]


class LeaksKeywords(TargetKeywords, Working, total=False):
    secret: List
    function: Text


class CompareKeywords(Saving, total=False):
    fail_above: List


class GradeKeywords(Working, total=False):
    gradebook: File
    column: Text
    scale: Switch
    adjust: File
    teams: File
    deadlines: File
    late_days: File
    submitted: Moment
    metadata: File
    student: Text
    fresh: Switch
    no_sandbox: Switch
    scheduler: Text
    tls_ca: File
    tls_cert: File
    tls_key: File


def read(function: str, keywords: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Given plain values. None is the same as leaving a keyword out."""
    kinds = get_type_hints(keywords, include_extras=True)
    found = {}
    for name, value in given.items():
        if name not in kinds:
            advice = suggestion(_OTHER_SPELLINGS.get(name, name), kinds, most=len(kinds))
            raise InputError(f"missrate.{function} has no keyword `{name}`. {advice}")
        if value is not None:
            reader: values.Reader = kinds[name].__metadata__[0]
            found[name] = reader(value, name)
    return found
