"""Expands a request into every combination that it names."""

import itertools
import math
import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from missrate.host import files
from missrate.model.errors import InputError, suggestion
from missrate.model.result import Value
from missrate.model.units import parse_numbers, split_list
from missrate.targets import elf
from missrate.targets.catalogue import kernel_names
from missrate.targets.job import LARGEST_INPUT, Job
from missrate.targets.kernels import kernel_variants
from missrate.targets.request import Build, TargetRequest, Variant, check_variant_count
from missrate.targets.user_build import SOURCE_SUFFIXES, Sources, build_program, is_nasm


def expand(request: TargetRequest) -> tuple[list[Variant], list[str]]:
    """The variants, and notes on what was left out."""
    variants: list[Variant] = []
    notes: list[str] = []
    choices = [
        [word] if Path(word).exists() else split_list(word, "TARGET") for word in request.words
    ]
    for words in itertools.product(*choices):
        if len(words) == 1 and words[0].lower() in kernel_names():
            found, left_out = kernel_variants(words[0].lower(), request)
            variants, notes = variants + found, notes + left_out
        else:
            variants += _program_variants(words, request)
        check_variant_count(len(variants))
    return variants, notes


def _program_variants(words: Sequence[str], request: TargetRequest) -> list[Variant]:
    paths = tuple(_existing_file(word, len(words)) for word in words)
    _refuse_kernel_options(request)
    from_source = all(path.suffix.lower() in SOURCE_SUFFIXES for path in paths)
    if not from_source:
        _check_executable(paths, request)
    job = Job(files.read_bytes(request.stdin, LARGEST_INPUT) if request.stdin else b"")

    lists = {name: _values(name, text, request) for name, text in request.variables.items()}
    if from_source and not all(map(is_nasm, paths)):
        lists["opt"] = [*request.opt_levels()]
    check_variant_count(math.prod(map(len, lists.values())))

    variants = []
    for values in itertools.product(*lists.values()):
        parameters = dict(zip(lists, values, strict=True))
        arguments = _filled(request.arguments, parameters)
        sources = Sources(
            paths,
            str(parameters.get("opt", "O2")),
            _filled(_split(request.cflags, "--cflags"), parameters),
            _filled(_split(request.nasmflags, "--nasmflags"), parameters),
            request.arch,
        )
        not_inlined = replace(sources, cflags=(*sources.cflags, "-fno-inline"))
        if request.arguments and not request.variables:
            parameters["args"] = shlex.join(arguments)
        variants.append(
            Variant(
                target=" ".join(words),
                impl="",
                parameters=parameters,
                build=partial(build_program, sources)
                if from_source
                else partial(Build, paths[0], [], ()),
                job=lambda: job,
                source_root=Path(os.path.commonpath([Path.cwd(), *(p.parent for p in paths)])),
                arguments=arguments,
                any_status=request.any_status,
                build_without_inlining=partial(build_program, not_inlined) if from_source else None,
            )
        )
    return variants


def _existing_file(word: str, count: int) -> Path:
    if Path(word).is_file():
        return Path(word).resolve()
    if Path(word).is_dir():
        raise InputError(f"{word} is a folder. Name the .c or .asm files in it.")
    if count > 1:
        raise InputError(f"{word} is not a file. A program's arguments go after --.")
    advice = suggestion(word, kernel_names()) if word.isalnum() else "Check its path."
    raise InputError(f"{word} is neither a file nor a kernel. {advice}")


def _check_executable(paths: Sequence[Path], request: TargetRequest) -> None:
    other = next(path for path in paths if path.suffix.lower() not in SOURCE_SUFFIXES)
    if len(paths) > 1:
        raise InputError(
            f"{other.name} is not a .c or .asm file. Headers are found by themselves, and a "
            "program's arguments go after --."
        )
    elf.inspect(other)
    if not os.access(other, os.X_OK):
        raise InputError(f"{other.name} may not be executed. Allow it with: chmod +x {other}")
    if request.opt or request.cflags or request.nasmflags or request.arch:
        raise InputError(f"{other.name} is built already. Name its sources to choose the flags.")


def _refuse_kernel_options(request: TargetRequest) -> None:
    if request.input:
        raise InputError("--input is for kernels. Give a program its input with --stdin FILE.")
    given = {"impl": request.impl, "seed": request.seed, "key": request.key, "iv": request.iv}
    for option, value in (given | request.parameters | {"output": request.output}).items():
        if value is not None:
            raise InputError(f"--{option} is for kernels. A program's arguments go after --.")


def _values(name: str, text: str, request: TargetRequest) -> list[Value]:
    if f"{{{name}}}" not in " ".join([*request.arguments, request.cflags, request.nasmflags]):
        raise InputError(f"--param {name} is not used. Write {{{name}}} after -- or in --cflags.")
    values: list[Value] = []
    for item in split_list(text, f"--param {name}"):
        if ".." in item and item[0].isdigit():
            values += parse_numbers(item, f"--param {name}")
        else:
            is_number = item.isascii() and item.isdigit() and len(item) < 19
            values.append(int(item) if is_number and str(int(item)) == item else item)
    return values


def _filled(words: Iterable[str], parameters: dict[str, Value]) -> tuple[str, ...]:
    for name, value in parameters.items():
        words = [word.replace(f"{{{name}}}", str(value)) for word in words]
    return tuple(words)


def _split(flags: str, what: str) -> list[str]:
    try:
        return shlex.split(flags)
    except ValueError as error:
        raise InputError(f"{what} {flags}: {str(error).lower()}.") from error
