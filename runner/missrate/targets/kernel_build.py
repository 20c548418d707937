"""Builds a kernel into a static target without a C library."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from missrate.host import process
from missrate.host.resources import DATA, flags
from missrate.host.toolchain import build_own
from missrate.targets.catalogue import load_kernel
from missrate.targets.request import Build


def kernel_cflags(name: str, impl: str, opt: str) -> list[str]:
    chosen = load_kernel(name).impl[impl]
    return [
        f"-{opt}",
        *flags("COMMON_CFLAGS", "KERNEL_CFLAGS"),
        *(f"-m{feature}" for feature in chosen.features),
        *(f"-D{define}" for define in chosen.defines),
    ]


def build_steps(
    sources: Sequence[Path], cflags: Sequence[str], ldflags: Sequence[str], product: str
) -> list[list[str]]:
    """Commands that leave `product` in the working folder."""
    steps, inputs = [], []
    for number, source in enumerate(sources):
        if source.suffix == ".asm":
            inputs.append(f"{number}-{source.stem}.o")
            include = f"-I{DATA}/asm/rsa/"
            nasm = ["nasm", "-f", "elf64", *flags("NASMFLAGS"), include]
            steps.append([*nasm, str(source), "-o", inputs[-1]])
        else:
            inputs.append(str(source))
    return [*steps, ["gcc", *cflags, *inputs, *ldflags, "-o", product]]


@cache
def build_target(name: str, impl: str, opt: str, *extra_cflags: str) -> Build:
    sources = [
        DATA / "asm/start.asm",
        DATA / "c/harness/main.c",
        *load_kernel(name).source_files(impl),
        DATA / "c/harness/memory.c",
        DATA / "asm/data_anchor.asm",
    ]
    steps = build_steps(
        sources,
        [*kernel_cflags(name, impl, opt), *flags("FIXED_ADDRESS_CFLAGS"), *extra_cflags],
        flags("FIXED_ADDRESS_LDFLAGS", "FREESTANDING_LDFLAGS"),
        "target",
    )
    folder = build_own("targets", steps)
    return Build(folder / "target", [str(process.Command(step)) for step in steps], ("gcc", "nasm"))
