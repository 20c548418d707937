"""Runs the product as its users do."""

import contextlib
import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import browser
import warm_start

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests/programs"
PROFILE = str(Path(sys.executable).parent / "profile")
EVENTS = "Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim".split()  # noqa: SIM905
# For a simulator that a test builds to use once. It then takes a third of the time to build.
UNOPTIMISED = ("-O0", "-fno-lto")


def profile(line, *more, status=0, env=None, cwd=None, command=PROFILE):
    """Another installation, or a change to more than PATH, starts Python anew, as a user does."""
    words = [*shlex.split(line), *map(str, more)]
    whole = os.environ | (env or {})
    if command == PROFILE and set(env or ()) <= {"PATH"}:
        done = warm_start.run(words, whole, cwd, timeout=300)
    else:
        done = subprocess.run(
            [command, *words], capture_output=True, text=True, env=whole, cwd=cwd, timeout=300
        )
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


def build_unoptimised(data):
    """Has the copy of missrate whose C lies in `data` build its simulator quickly."""
    flags = Path(data, "c/flags.mk")
    text, count = re.subn(
        "(?m)^SIMULATOR_CFLAGS = .*", rf"\g<0> {' '.join(UNOPTIMISED)}", flags.read_text()
    )
    assert count == 1
    flags.write_text(text)


def path_without(*programs):
    """A PATH on which these programs are not installed."""
    folder = Path("thin-path").absolute()
    folder.mkdir()
    for place in os.environ["PATH"].split(":"):
        for path in Path(place).glob("*"):
            if path.name not in programs and not os.path.lexists(folder / path.name):
                (folder / path.name).symlink_to(path)
    return {"PATH": str(folder)}


def in_browser(page):
    """The page as Chromium holds it once loaded."""
    with contextlib.closing(browser.Pages()) as pages:
        return pages.open(page).content()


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
