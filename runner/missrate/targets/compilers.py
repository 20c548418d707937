"""Which program compiles a source, and with which flags."""

import re
from pathlib import Path

from missrate.host import process
from missrate.model.errors import InputError

USUAL = "gcc"
CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++")
_NAME = re.compile(r"(gcc|g\+\+|clang\+\+|clang)(-[\d.]+)?")


def is_cpp(path: Path) -> bool:
    return path.suffix.lower() in CPP_SUFFIXES


def is_gnu_assembly(path: Path) -> bool:
    return path.suffix.lower() == ".s"


def is_compiler(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def is_clang(compiler: str) -> bool:
    return Path(compiler).name.startswith("clang")


def parse_compiler(text: str) -> str:
    if not is_compiler(Path(text).name):
        raise InputError(f"--cc {text}: it takes gcc or clang, with a version if you like: gcc-12.")
    return text


def driver(compiler: str, for_cpp: bool) -> str:
    name = driver_name(compiler, for_cpp)
    process.locate(name)
    return name


def driver_name(compiler: str, for_cpp: bool) -> str:
    """gcc and g++ are one choice, and so are clang and clang++."""
    found = _NAME.fullmatch(Path(compiler).name)
    assert found
    plain, cpp = ("clang", "clang++") if found[1].startswith("clang") else ("gcc", "g++")
    return compiler.removesuffix(found[0]) + (cpp if for_cpp else plain) + (found[2] or "")


def language(path: Path) -> str:
    """Said outright, because the compiler goes by the letter case of a suffix."""
    if is_gnu_assembly(path):
        return "assembler-with-cpp" if path.suffix == ".S" else "assembler"
    return "c++" if is_cpp(path) else "c"
