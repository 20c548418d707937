"""Expands a request for a kernel into its variants."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from missrate.host import files, resources
from missrate.model.errors import InputError
from missrate.model.result import Value
from missrate.model.units import parse_numbers
from missrate.targets import aes, micro, rsa, salsa20
from missrate.targets.catalogue import load_kernel
from missrate.targets.job import LARGEST_INPUT, Job, KernelInput
from missrate.targets.kernel_build import build_library, build_target
from missrate.targets.request import TargetRequest, Variant, check_variant_count


@dataclass(frozen=True)
class Recipe:
    """What a kernel needs code for. All else about it is in profiles/kernels."""

    make_job: Callable[[KernelInput], Job]
    key_bits: Callable[[str], int] | None = None
    """If --key decides --bits."""
    hot_unit: Callable[[KernelInput], int] = lambda _: 1
    """The bytes in one unit of its `hot_data`."""
    for_threads: Callable[[bytes, int], bytes] | None = None
    """Shares a job's message out."""
    core_job: Callable[[bytes, int], Job] | None = None
    """For --part core, from a job and the implementation's lanes."""


RECIPES = {
    "aes": Recipe(aes.make_job, aes.key_bits, for_threads=aes.for_threads),
    "rsa": Recipe(rsa.make_job, rsa.key_bits, hot_unit=rsa.number_bytes),
    "salsa20": Recipe(salsa20.make_job, for_threads=salsa20.for_threads, core_job=salsa20.core_job),
    "aes-modes": Recipe(aes.both_modes_job, aes.key_bits),
    "counters": Recipe(micro.counters_job),
    "chase": Recipe(micro.chase_job),
    "copy": Recipe(micro.copy_job),
    "lookups": Recipe(micro.lookups_job),
    "matmul": Recipe(micro.matmul_job),
}


def kernel_variants(
    name: str, request: TargetRequest, simulated: bool = True
) -> tuple[list[Variant], list[str]]:
    kernel = load_kernel(name)
    _refuse_foreign_options(name, request)
    impls, notes = kernel.choose(request.impl, simulated)
    content = files.read_bytes(request.input, LARGEST_INPUT) if request.input else None
    lists = _parameter_lists(name, request, content)
    check_variant_count(len(impls) * math.prod(map(len, lists.values())))

    variants = []
    for impl, *values in itertools.product(impls, *lists.values()):
        parameters = dict(zip(lists, values, strict=True))
        given = KernelInput(parameters, request.key, request.iv, request.input, content, str(impl))
        unit = RECIPES[name].hot_unit(given)
        hot_data = kernel.impl[str(impl)].hot_data
        variants.append(
            Variant(
                target=name,
                impl=str(impl),
                parameters=parameters,
                build=partial(
                    build_target if simulated else build_library,
                    name,
                    str(impl),
                    str(parameters["opt"]),
                ),
                job=partial(RECIPES[name].make_job, given),
                source_root=resources.DATA,
                unit=kernel.unit,
                hot_data={what: size * unit for what, size in hot_data.items()},
            )
        )
    return variants, notes


def _refuse_foreign_options(name: str, request: TargetRequest) -> None:
    own = [*load_kernel(name).parameters, *load_kernel(name).data, "impl", "opt", "seed"]
    others = {
        "key": request.key,
        "iv": request.iv,
        "input": request.input,
        "cflags": request.cflags,
        "nasmflags": request.nasmflags,
        "cc": request.cc,
        "arch": request.arch,
        "stdin": request.stdin,
        "param": request.variables,
        "env": request.environment,
        "prepare": request.prepare,
    }
    takes = ", ".join(f"--{option}" for option in own)
    for option in [*request.parameters, *(option for option, value in others.items() if value)]:
        if option not in own:
            raise InputError(f"{name} does not take --{option}. It takes {takes}.")
    if request.arguments:
        raise InputError(f"{name} takes no arguments after --. It takes {takes}.")


def _parameter_lists(
    name: str, request: TargetRequest, content: bytes | None
) -> dict[str, list[Value]]:
    implied: dict[str, tuple[int, str]] = {}
    if request.key and (key_bits := RECIPES[name].key_bits):
        implied["bits"] = (key_bits(request.key), "--key")
    if content is not None:
        implied["bytes"] = (len(content), "--input")

    lists: dict[str, list[Value]] = {}
    for option, parameter in load_kernel(name).parameters.items():
        text = request.parameters.get(option, str(parameter.default))
        lists[option] = parameter.parse(text, f"--{option}")
        if option in implied:
            value, origin = implied[option]
            if option in request.parameters and lists[option] != [value]:
                raise InputError(f"{origin} has {value} {option}. Leave out --{option} {text}.")
            lists[option] = parameter.parse(str(value), f"{origin} with {option}")
    lists["opt"] = [*request.opt_levels()]
    lists["seed"] = [*parse_numbers(request.seed or "1", "--seed")]
    return lists
