"""Keeps each finished piece of a long command, so that an interrupted one resumes."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from missrate.host import resources
from missrate.host.resources import Kept


@dataclass(frozen=True)
class Journal:
    folder: Path

    def pieces(self) -> int:
        return len(list(self.folder.glob("*.json")))

    def once(
        self, key: Iterable[str | bytes], record: type[Kept], work: Callable[[], Kept]
    ) -> Kept:
        path = self.folder / f"{resources.digest(key)}.json"
        if earlier := resources.recall(path, record):
            return earlier
        done = work()
        resources.remember(path, done)
        return done

    def discard(self) -> None:
        """Once all is reported. The next run measures anew."""
        shutil.rmtree(self.folder, ignore_errors=True)
