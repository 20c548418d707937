"""How a submission becomes a program, read from an assignment's folder."""

from dataclasses import dataclass, fields
from pathlib import Path

from missrate.grading.setting.build_keys import HEADER_SUFFIXES, BuildKeys
from missrate.grading.setting.keys import PLAIN_NAME, Files
from missrate.host import files, probe
from missrate.targets.request import TargetRequest

LARGEST_FILE = 16 << 20


@dataclass(frozen=True, kw_only=True)
class Recipe:
    wanted: tuple[str, ...]
    functions: tuple[str, ...]
    harness: Files
    cflags: tuple[str, ...]
    nasmflags: tuple[str, ...]

    def compilers(self) -> dict[str, str]:
        """The versions of those that it runs."""
        return probe.versions("gcc", "nasm")

    def recipe_key(self) -> str:
        """The same for the same program, whatever a task adds."""
        return repr([self.compilers(), *(getattr(self, each.name) for each in fields(Recipe))])


def read_recipe(spec: BuildKeys, folder: Path) -> Recipe:
    (opt, *_) = TargetRequest((), opt=spec.opt).opt_levels()
    return Recipe(
        wanted=tuple(spec.files),
        functions=tuple(spec.function),
        harness={name: files.read_bytes(folder / name, LARGEST_FILE) for name in spec.harness},
        cflags=(f"-{opt}", *spec.cflags),
        nasmflags=tuple(spec.nasmflags),
    )


def read_solution(folder: Path, spec: BuildKeys) -> Files:
    """The reference or the starter."""
    if not folder.is_dir():
        return {}
    headers = [
        path.name
        for path in sorted(folder.iterdir())
        if path.suffix in HEADER_SUFFIXES and PLAIN_NAME.fullmatch(path.name)
    ]
    return {name: files.read_bytes(folder / name, LARGEST_FILE) for name in (*spec.files, *headers)}
