"""Turns a result's file names into paths that open from the working folder.

A result names its files from the root of its sources, or by their last part alone, so that it is
the same in every checkout. A path is given only if it leads to the file that was measured.
"""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from missrate.host import files
from missrate.model.names import is_library_file
from missrate.model.result import UNKNOWN, Measurement, Result
from missrate.model.usage import SITE

NOT_THIS_FILE = " (as measured)"
_LARGEST_SOURCE = 1 << 20
_DEEPEST = 12


class Paths:
    """For all of a result, or for one of its measurements. Files may have changed since a stored
    result was measured, so there only those count whose text it holds."""

    def __init__(self, result: Result, is_stored: bool, only: Measurement | None = None) -> None:
        comparison = result.comparison
        self._is_stored = is_stored or comparison is not None
        self._runs: Sequence[Measurement] = [only] if only else result.measurements
        self._texts: Mapping[str, str] = result.sources
        self._shown: dict[str, str] = {}
        self._places: dict[tuple[str, int], str] = {}
        if comparison and only:
            self._texts = comparison.sources_before if only.group == "before" else result.sources
        elif comparison:
            self._texts = comparison.sources_before | result.sources
            # The last is of the side `after`, whose lines a comparison shows.
            self._runs = self._runs[::-1]
        # Students' files lay in the grader's folders, which nobody is shown.
        if result.grading or (comparison and comparison.regrade):
            self._runs = []

    def of(self, name: str, line: int = 0) -> str:
        """The path for a file's name in the result. The line tells namesakes apart."""
        if not self._runs or name == UNKNOWN:
            return name
        if (name, line) not in self._places:
            file = self._meant_by(name, line)
            if file and file not in self._shown:
                self._shown[file] = self._path_to(file)
            self._places[name, line] = self._shown[file] if file else _leading_nowhere(name)
        return self._places[name, line]

    def in_text(self, text: str) -> str:
        """Replaces the file in each FILE:LINE."""
        if not re.search(r":\d", text) or not self._by_last_part:
            return text
        return self._place.sub(lambda at: f"{self.of(at[1], int(at[2]))}:{at[2]}", text)

    @cached_property
    def _roots(self) -> dict[str, str]:
        """By each file that the result names, the folder from which it does."""
        roots: dict[str, str] = {}
        for run in self._runs:
            names = [cost.file for cost in run.functions] + [cost.file for cost in run.lines]
            names += [branch.file for branch in run.branches.costliest] if run.branches else []
            names += [leak.file for leak in run.leaks]
            names += [place.file for place in run.steps.places] if run.steps else []
            names += run.explanation.site_files if run.explanation else []
            names += run.calls.files if run.calls else []
            for name in set(names) - {UNKNOWN, ""}:
                # Two programs of one run may use one name for two files.
                if (
                    roots.setdefault(name, run.source_root) != run.source_root
                    and not self._is_stored
                ):
                    roots[name] = ""
        return roots

    @cached_property
    def _sites(self) -> set[tuple[str, int]]:
        """The lines that heap blocks are named after, by the last parts of their files."""
        names = {name for run in self._runs if run.explanation for name in run.explanation.symbols}
        names |= {datum.name for run in self._runs if run.steps for datum in run.steps.data}
        sites = (SITE.fullmatch(part) for name in names for part in name.split(" from "))
        return {(site[1], int(site[2])) for site in sites if site}

    @cached_property
    def _by_last_part(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {name: [] for name, _ in self._sites}
        for file in self._roots:
            found.setdefault(file.rpartition("/")[2], []).append(file)
        return found

    @cached_property
    def _place(self) -> re.Pattern[str]:
        names = sorted({*self._roots, *self._by_last_part}, key=len, reverse=True)
        return re.compile(rf"(?<![\w./-])({'|'.join(map(re.escape, names))}):(\d{{1,9}})\b")

    def _meant_by(self, name: str, line: int) -> str:
        """The whole name. It is empty if `name` is a last part, which no file has or several do."""
        if "/" in name or (name in self._roots and (name, line) not in self._sites):
            return name
        namesakes = self._by_last_part.get(name, [])
        if len(namesakes) > 1:
            ran = {cost.file for run in self._runs for cost in run.lines if cost.line == line}
            # In a part of a run, the line that was meant need not be among those that were counted.
            is_whole = not any(run.is_focused for run in self._runs)
            namesakes = [file for file in namesakes if file in ran and is_whole]
        return namesakes[0] if len(namesakes) == 1 else ""

    def _path_to(self, file: str) -> str:
        root, text = self._roots.get(file, self._runs[0].source_root), self._texts.get(file)
        measured = [Path(root, file)] if root else []
        if text is not None:
            nearby = _if_moved(file) if self._is_stored else []
            found = next((path for path in measured + nearby if _holds(path, text)), None)
        elif is_library_file(file):
            return file
        else:
            found = measured[0] if measured and not self._is_stored else None
        if not (found and os.path.isfile(found)):  # noqa: PTH113
            return _leading_nowhere(file)
        relative = os.path.relpath(found)
        return relative if not relative.startswith("../") else min(relative, str(found), key=len)


def _if_moved(file: str) -> list[Path]:
    """Where it may be if the checkout has moved, or the result comes from another computer."""
    parts = Path(file).parts[-_DEEPEST:]
    # Of /old/project/src/a.c, we cannot know how much was the checkout's own path.
    is_whole = file.startswith("/") and not is_library_file(file)
    endings = [Path(*parts[at:]) for at in range(len(parts))] if is_whole else [Path(file)]
    return [folder / ending for ending in endings for folder in (Path.cwd(), *Path.cwd().parents)]


def _holds(path: Path, text: str) -> bool:
    try:
        content = files.read_left_behind(Path(os.path.realpath(path)), _LARGEST_SOURCE)
    except ValueError:  # A damaged result may name what cannot be a path.
        return False
    return content is not None and files.without_mark(content).decode(errors="replace") == text


def _leading_nowhere(name: str) -> str:
    """Marked, if it would otherwise open a file that may not be the one meant."""
    # Unlike Path's, the tests of os.path do not raise for a name that is too long.
    return name + NOT_THIS_FILE if os.path.exists(name) else name  # noqa: PTH110
