"""The dev container of a handout, which brings the grader's tools to a Mac or to Windows."""

import json
import platform
import re
from collections.abc import Callable, Iterable, Mapping
from importlib import metadata
from pathlib import Path

import missrate
from missrate.grading.setting.keys import Files
from missrate.grading.setting.task import Task, fingerprint
from missrate.host.resources import DATA

FOLDER = ".devcontainer"
_TEMPLATES = DATA / "templates/devcontainer"
# By their C library. Older systems lack the Python that missrate needs.
_IMAGES = {
    (2, 35): "ubuntu:22.04",
    (2, 36): "debian:12",
    (2, 39): "ubuntu:24.04",
    (2, 41): "debian:13",
}
_COMPILER = re.compile(r"(gcc|g\+\+|clang|clang\+\+)(-\d+)?")
_BLANK = re.compile(r"@([A-Z]+)@")
_NEEDED = (
    *("c/flags.mk", "c/guard", "c/own", "asm/guard", "asm/data_anchor.asm"),
    *("c/record", "c/support", "c/trace", "c/simulate", "templates", "profiles/machines"),
)
# Some kernels come close to solving an assignment, so they go only where a case runs one.
_KERNELS = ("asm", "c", "profiles/kernels")
_NEVER = ("templates/assignments", "templates/devcontainer", "templates/gradescope")


def files(tools: Mapping[str, str], task: Task, zipped: Callable[[Files], bytes]) -> Files:
    """`tools` are the versions that the handout publishes."""
    image, match = choose_image(tools["glibc"], _system())
    compilers = [name for name in tools if _COMPILER.fullmatch(name)]
    packages = {"gcc", "nasm", "valgrind", *compilers, *tools.keys() & {"make"}}
    blanks = {
        "IMAGE": image,
        "MATCH": match,
        "PACKAGES": " ".join(sorted({name.replace("clang++", "clang") for name in packages})),
        "COMPILERS": " ".join(f"{n}-{tools[n].split('.')[0]}" for n in compilers if "-" not in n),
        "FILES": " ".join(task.wanted) + (" --student ID" if task.is_per_student else ""),
    }
    packed = {
        name: _BLANK.sub(lambda m: blanks[m[1]], (_TEMPLATES / name).read_text("utf-8")).encode()
        for name in ("devcontainer.json", "Dockerfile", "README.md", "check.py")
    }
    expected = {name: version for name, version in tools.items() if name != "missrate"}
    expected["AVX2"] = fingerprint()["AVX2"]
    packed["grader.json"] = json.dumps(expected, indent=2).encode() + b"\n"
    has_kernels = any(trial.kernel and not trial.hidden for trial in task.trials)
    own = own_copy([*_NEEDED, *(_KERNELS if has_kernels else ())], without=_NEVER)
    packed["missrate.zip"] = zipped(own)
    return {f"{FOLDER}/{name}": content for name, content in packed.items()}


def choose_image(glibc: str, system: Mapping[str, str]) -> tuple[str, str]:
    """The image, and a sentence on its fit. `system` is the grader's /etc/os-release."""
    version = tuple(map(int, re.findall(r"\d+", glibc)[:2]))
    name, release = system.get("ID"), system.get("VERSION_ID")
    if name in ("debian", "ubuntu") and release and version >= min(_IMAGES):
        return f"{name}:{release}", "That is the system on which this handout was made."
    image = _IMAGES[max((known for known in _IMAGES if known <= version), default=min(_IMAGES))]
    return image, (
        f"That is NOT the system on which this handout was made "
        f"({system.get('PRETTY_NAME', 'unknown')}), only one like it, so counts may differ."
    )


def _system() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {}


def own_copy(folders: Iterable[str], without: tuple[str, ...] = ()) -> Files:
    """missrate is on no package index, so each export brings a copy, with these data folders."""
    package = Path(missrate.__file__).parent
    packed = {f"missrate/{p.relative_to(package)}": p.read_bytes() for p in package.rglob("*.py")}
    for top in folders:
        for path in (DATA / top, *(DATA / top).rglob("*")):
            name = str(path.relative_to(DATA))
            if path.is_file() and not name.startswith(without):
                packed[f"missrate/data/{name}"] = path.read_bytes()
    needed = [line for line in metadata.requires("missrate") or () if "extra ==" not in line]
    return packed | {"requirements.txt": "\n".join([*needed, ""]).encode()}
