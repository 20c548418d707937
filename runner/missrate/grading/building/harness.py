"""The instructor's part of a graded program, compiled once and out of a student's reach."""

from dataclasses import dataclass
from pathlib import Path

from missrate.grading.building import object_file
from missrate.grading.building.workshop import Workshop, built_once
from missrate.grading.setting.keys import Files
from missrate.grading.setting.task import Task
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

    def compile_it(shop: Workshop) -> Files:
        try:
            objects = shop.compile(task.harness, names, task)
            return {f"harness-{name}": shop.read(name) for name in objects}
        except TargetError as error:
            raise InputError(f"The assignment's harness does not build:\n{error}") from error

    return _read(built_once("harnesses", task.recipe_key(), sandbox, compile_it))


@for_one_command
def _read(folder: Path) -> Harness:
    objects = tuple(sorted(folder.glob("*.o")))
    contents = [object_file.read(path.read_bytes()) for path in objects]

    def names(letters: str) -> set[str]:
        return {name for content in contents for name in content.names(letters)}

    return Harness(objects, names("ABCDNRTVWui"), names("Uwv"), names("BDR"))
