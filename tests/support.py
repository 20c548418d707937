"""Runs the product as its users do."""

import csv
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest

import warm_start

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests/programs"
PROFILE = str(Path(sys.executable).parent / "profile")
EVENTS = "Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim".split()  # noqa: SIM905


def profile(line, *more, status=0, env=None, cwd=None, command=PROFILE):
    """Another environment or installation starts from scratch, as a user's does."""
    words = [*shlex.split(line), *map(str, more)]
    if env or command != PROFILE:
        env = os.environ | (env or {})
        done = subprocess.run(
            [command, *words], capture_output=True, text=True, env=env, cwd=cwd, timeout=300
        )
    else:
        done = warm_start.run(words, cwd, timeout=300)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def _with_format(line, name):
    command, _, rest = line.partition(" ")
    return f"{command} --format {name} {rest}"


def result(line, *more, **options):
    return json.loads(profile(_with_format(line, "json"), *more, **options).stdout)


def rows(line, *more, **options):
    printed = profile(_with_format(line, "csv"), *more, **options).stdout
    return list(csv.DictReader(io.StringIO(printed)))


def measured(line, *more, **options):
    (only,) = result(f"run --no-perf {line}", *more, **options)["measurements"]
    return only


def refused(line, *more, status=2, **options):
    return profile(line, *more, status=status, **options).stderr


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


def example(name):
    return Path(shutil.copy(PROGRAMS / name, name))


def run(*argv, **options):
    return subprocess.run([*map(str, argv)], check=True, capture_output=True, **options).stdout


def newer_compiler():
    """The gcc that `make test` installs beside the system's, where the machine can get one."""
    path = Path(sys.prefix, "newer-gcc/bin/gcc")
    if not path.exists():
        pytest.skip("There is no second compiler: `make test` needs micromamba to install it.")
    return path.parent.resolve() / "gcc"


def path_without(*programs):
    """A PATH on which these programs are not installed."""
    folder = Path("thin-path").absolute()
    folder.mkdir()
    for place in os.environ["PATH"].split(":"):
        for path in Path(place).glob("*"):
            if path.name not in programs and not os.path.lexists(folder / path.name):
                (folder / path.name).symlink_to(path)
    return {"PATH": str(folder)}


def in_browser(page, *flags):
    """The page as Chromium holds it once loaded."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as state:
        return run(
            shutil.which("chromium") or "chromium-browser",
            *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
            *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
            *(["--no-sandbox"] if os.getuid() == 0 else []),
            f"--user-data-dir={state}",
            *(flags or ["--dump-dom"]),
            Path(page).absolute().as_uri(),
            timeout=120,
        ).decode()


def processes_naming(marker):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if marker.encode() in (line := path.read_bytes()):
                found.append(line.decode())
        except OSError:
            continue
    return found


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
