"""A scratch folder in which the compiler and binutils work on one submission, sandboxed."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from missrate.grading.assignment_file import is_source
from missrate.grading.task import Files, Task
from missrate.host import files, process
from missrate.host.resources import flags
from missrate.host.sandbox import Caps, Sandbox, put
from missrate.model.errors import TargetError, ToolError
from missrate.targets.nasm_labels import routine_labels, size_labels
from missrate.targets.user_build import first_lines, is_nasm

LARGEST_PRODUCT = 64 << 20
BUILD_CAPS = Caps(seconds=30, memory=1 << 30, output=16 << 20, file_size=LARGEST_PRODUCT)
_KILLED = (-9, 128 + 9)


class OutOfTime(TargetError):
    """Stopped by the clock."""


@dataclass
class Workshop:
    sandbox: Sandbox
    folder: Path
    commands: list[str] = field(default_factory=list)

    def tool(self, *argv: str) -> str:
        finished = self.sandbox.run(argv, self.folder, BUILD_CAPS)
        if finished.timed_out:
            raise OutOfTime(f"{argv[0]} took over {BUILD_CAPS.seconds:g} s.", "compile-error")
        if not finished.flooded and finished.status in _KILLED:
            raise ToolError(f"{argv[0]} was killed from outside.")
        if finished.status or finished.flooded:
            said = re.sub(rf"{self.folder}/|/tmp/missrate-sandbox0/", "", finished.errors)
            raise TargetError(first_lines(said or "The program is too large."), "compile-error")
        return finished.text

    def step(self, *argv: str) -> None:
        """A command that feedback lists."""
        self.commands.append(str(process.Command(argv)))
        self.tool(*argv)

    def read(self, name: str) -> bytes:
        content = files.read_left_behind(self.folder / name, LARGEST_PRODUCT)
        if content is None:
            raise TargetError(f"The build left no usable {name}.", "compile-error")
        return content

    def compile(self, sources: Files, names: Sequence[str], task: Task) -> list[str]:
        """Puts all the sources in the folder, and returns the objects of those named."""
        for name, content in sources.items():
            put(self.folder, name, content.removeprefix(BOM_UTF8))
        assembly = "\n".join(sources[n].decode("latin-1") for n in names if is_nasm(Path(n)))
        objects = []
        for name in filter(is_source, names):
            objects.append(f"{name}.o")
            if is_nasm(Path(name)):
                nasm = ["nasm", "-f", "elf64", *flags("NASMFLAGS"), *task.nasmflags]
                self.step(*nasm, name, "-o", objects[-1])
                self.read(objects[-1])
                size_labels(self.folder / objects[-1], routine_labels(assembly))
            else:
                gcc = ["gcc", "-c", *flags("COMMON_CFLAGS", "FIXED_ADDRESS_CFLAGS"), *task.cflags]
                self.step(*gcc, "-fmax-errors=10", "-x", "c", name, "-o", objects[-1])
        return objects
