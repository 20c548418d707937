"""The instructor's part of a graded program, compiled once and out of a student's reach."""

from dataclasses import dataclass
from pathlib import Path

from missrate.grading.building import object_file
from missrate.grading.building.workshop import Workshop
from missrate.grading.setting.task import Task, fingerprint
from missrate.host import files, resources
from missrate.host.remembered import for_one_command
from missrate.host.sandbox import Sandbox
from missrate.model.errors import InputError, TargetError


@dataclass(frozen=True)
class Harness:
    objects: tuple[Path, ...]
    defined: set[str]
    needed: set[str]
    variables: set[str]


def compiled(task: Task, sandbox: Sandbox) -> Harness:
    if task.make and not task.make.makes_object:
        return Harness((), set(), set(), set())
    joined = task.joined()
    names = [name for name in task.harness if name not in joined]

    def fill(folder: Path) -> None:
        with files.scratch_folder() as scratch:
            shop = Workshop(sandbox, scratch)
            try:
                for name in shop.compile(task.harness, names, task):
                    (folder / f"harness-{name}").write_bytes(shop.read(name))
            except TargetError as error:
                raise InputError(f"The assignment's harness does not build:\n{error}") from error

    key = repr([task.recipe_key(), fingerprint()])
    return _read(resources.cached_folder("harnesses", [key], fill))


@for_one_command
def _read(folder: Path) -> Harness:
    objects = tuple(sorted(folder.glob("*.o")))
    contents = [object_file.read(path.read_bytes()) for path in objects]

    def names(letters: str) -> set[str]:
        return {name for content in contents for name in content.names(letters)}

    return Harness(objects, names("ABCDNRTVWui"), names("Uwv"), names("BDR"))
