"""Reads all of a folder, for tests of what a command leaves in it."""

from pathlib import Path


def contents_of(folder):
    """Hidden files too."""
    paths = filter(Path.is_file, Path(folder).rglob("*"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}
