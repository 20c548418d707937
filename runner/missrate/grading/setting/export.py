"""Packs an assignment for students or for Gradescope. Only what is named here goes in."""

import io
import shlex
import zipfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import tomli_w

import missrate
from missrate.grading.assignment import FILE_NAME, Assignment
from missrate.grading.grader import Grader
from missrate.grading.setting.assignment_file import Published
from missrate.grading.setting.keys import Files
from missrate.grading.setting.task import Task, Trial, fingerprint
from missrate.host.resources import DATA
from missrate.model.errors import InputError
from missrate.targets import own_parts
from missrate.targets.machines import MachineChanges, as_table

HANDOUT_SUFFIXES = (".md", ".pdf", ".txt", ".html")
SCRIPTS = ("setup.sh", "run_autograder")
_COUNTS_DEPEND_ON = ("gcc", "nasm", "glibc", "valgrind")


def handout_texts(assignment: Assignment) -> list[Path]:
    found = sorted(assignment.path.parent.glob("[Hh]andout.*"))
    return [path for path in found if path.suffix.lower() in HANDOUT_SUFFIXES]


def hidden_cases(task: Task) -> int:
    return sum(trial.hidden for trial in task.trials) + sum(1 for t in task.trials if t.twin)


def handout(grader: Grader) -> Files:
    """What the reference gave on the open cases is written out in its place."""
    assignment, spec = grader.assignment, grader.assignment.spec
    trials = [replace(trial, twin=None) for trial in grader.task.trials if not trial.hidden]
    shown = {trial.name for trial in trials}
    items = [item for item in spec.rubric if set(item.case) <= shown]
    items = [i for i in items if i.requires is None or i.case or set(i.requires) & shown]
    if not (trials and items):
        raise InputError("A handout needs a case that is not hidden, and a rubric item on it.")
    rubric = [
        item.model_copy(update={"requires": [name for name in item.requires if name in shown]})
        if item.requires
        else item
        for item in items
    ]
    names = {item.name for item in rubric}
    rubric = [i if i.needs in names else i.model_copy(update={"needs": ""}) for i in rubric]
    compared = {case for item in items if item.ratio for case in item.case}
    published = Published(
        tools={name: fingerprint()[name] for name in _COUNTS_DEPEND_ON},
        hidden_cases=hidden_cases(grader.task),
        hidden_points=round(assignment.max_score - sum(item.points for item in items), 6),
        reference={n: counts for n, counts in grader.reference_counts().items() if n in compared},
    )
    public = spec.model_copy(update={"rubric": rubric, "published": published, "twin_salt": ""})
    texts = {path.name: path.read_bytes() for path in handout_texts(assignment)}
    table = public.model_dump(exclude_defaults=True, exclude={"twin_tolerance"})
    if spec.budget_bits:
        texts[own_parts.HEADER] = (own_parts.FOLDER / own_parts.HEADER).read_bytes()
    return texts | assignment.starter | _standing_alone(assignment, table, trials)


def gradescope(grader: Grader) -> Files:
    """Brings its own copy of missrate, without the assignments that ship."""
    assignment = grader.assignment
    table = assignment.spec.model_dump(exclude_defaults=True)
    own = _standing_alone(assignment, table, list(assignment.task.trials))
    own |= {f"reference/{name}": content for name, content in assignment.reference.items()}
    own |= {f"starter/{name}": content for name, content in assignment.starter.items()}
    packed = {f"assignment/{name}": content for name, content in own.items()}
    package = Path(missrate.__file__).parent
    packed |= {f"missrate/{p.relative_to(package)}": p.read_bytes() for p in package.rglob("*.py")}
    for top in ("asm", "c", "templates", "profiles/kernels", "profiles/machines"):
        paths = [path for path in (DATA / top).rglob("*") if path.is_file()]
        packed |= {f"missrate/data/{p.relative_to(DATA)}": p.read_bytes() for p in paths}
    needed = [line for line in metadata.requires("missrate") or () if "extra ==" not in line]
    packed["requirements.txt"] = "\n".join([*needed, ""]).encode()
    return packed | {name: (DATA / "templates/gradescope" / name).read_bytes() for name in SCRIPTS}


def _standing_alone(assignment: Assignment, table: dict[str, Any], trials: list[Trial]) -> Files:
    """The TOML is written anew, so that no comment and no path of the instructor's goes along."""
    packed = dict(assignment.task.harness)
    for key in ("machine", *MachineChanges.model_fields):
        table.pop(key, None)
    table["title"] = assignment.title
    if not assignment.task.budget_bits:
        table |= as_table(assignment.task.machine)
    table["case"] = []

    def stored(stem: str, **contents: str | bytes | None) -> dict[str, Any]:
        """Bytes go into files. Text has blanks, which only `input` can hold."""
        keys = {key: text for key, text in contents.items() if isinstance(text, str)}
        for key, content in contents.items():
            if isinstance(content, bytes):
                keys[f"{key}_file"] = name = f"cases/{stem}.{key}"
                packed[name] = content
        return keys

    for number, trial in enumerate(trials, 1):
        case = {"name": trial.name, "args": list(trial.arguments), "hidden": trial.hidden}
        if trial.kernel:
            case["kernel"] = shlex.join(trial.kernel)
        else:
            case |= stored(str(number), input=trial.stdin or None, expected=trial.expected)
        if twin := trial.twin:
            data = stored(f"{number}-twin", input=twin.stdin, expected=twin.expected)
            case["twin"] = (
                data if twin.arguments is None else {"args": list(twin.arguments), **data}
            )
        table["case"].append({key: value for key, value in case.items() if value})
    return packed | {FILE_NAME: tomli_w.dumps(table).encode()}


def zipped(packed: Files) -> bytes:
    """Without dates, so that the same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(packed.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in SCRIPTS else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
