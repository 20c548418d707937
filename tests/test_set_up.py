"""Setting up takes nothing away, and what is wrong with a computer is found and named."""

import itertools
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from missrate.experiment import checkup
from missrate.host import sandbox
from missrate.host.sandbox import Sandbox
from missrate.model.errors import ToolError
from missrate.tools.tracer import build
from support import PROFILE, ROOT, measured, path_without, run, write

FIRST_USE_IN_THREADS = """
import os, sys, threading
from missrate.model.result import Result
from missrate.model.machine import Machine

def use(start, errors):
    start.wait()
    try:
        Machine.model_validate({"D1": {"size": 64, "ways": 2, "line": 32}, "policy": {"seed": 2}})
        Result.model_validate({"kind": "run", "title": "t", "measurements": [{"target": "a"}]})
    except Exception as error:
        errors.append(error)

failed = 0
for _ in range(15):
    if os.fork() == 0:
        sys.setswitchinterval(1e-5)
        start, errors = threading.Barrier(6), []
        threads = [threading.Thread(target=use, args=(start, errors)) for _ in range(6)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        os._exit(len(errors))
    failed += os.wait()[1] != 0
print(failed)
"""


def test_threads_may_be_the_first_to_use_a_record():
    assert run(sys.executable, "-c", FIRST_USE_IN_THREADS) == b"0\n"


def stand_in(path, script):
    write(path, f"#!/bin/sh\n{script}\n").chmod(0o755)
    return Path(path).absolute()


def test_installing_never_removes_a_package():
    env = path_without("apt-get", "sudo", "gcc")
    no_32_bits = 'case "$1" in -dumpversion) echo 12.2;; -m32) exit 1;; esac'
    stand_in("thin-path/gcc", no_32_bits)
    stand_in("thin-path/sudo", 'exec "$@"')
    stand_in("thin-path/apt-get", 'echo "$@" >> asked; [ "$1" = update ]')
    script = ["sh", ROOT / "scripts/install-tools.sh", "test"]
    done = subprocess.run(script, env=env, capture_output=True, text=True)
    asked = Path("asked").read_text().split()
    assert "--no-remove" in asked and "gcc-12-multilib" in asked and "gcc-multilib" not in asked
    assert done.returncode == 2 and "remove a package of yours" in done.stderr


def test_doctor_tries_the_simulator(monkeypatch):
    broken = stand_in("simulate", "echo 'libc.so.6: version not found' >&2; exit 127")
    monkeypatch.setattr(build, "simulator", lambda: broken)
    made = list(itertools.islice(checkup.checks(), 5))
    assert [check.name for check in made if not check.passed] == ["tracer"]
    assert "version not found" in made[-1].detail
    assert checkup.verdict(made).startswith("Not ready for step")
    assert checkup.verdict(made[:-1]) == "Ready to run."


@pytest.mark.parametrize("restricted", ["0", "1"])
def test_where_apparmor_stops_the_sandbox_its_profile_is_offered(
    monkeypatch, replace_tool, restricted
):
    refusal = "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
    monkeypatch.setenv("PATH", replace_tool("bwrap", refusal)["PATH"])
    bwrap = shutil.which("bwrap")
    monkeypatch.setattr(sandbox, "APPARMOR_RESTRICTION", write("setting", restricted))
    with pytest.raises(ToolError, match="--no-sandbox") as raised:
        Sandbox().check()
    profile = f'profile bwrap "{bwrap}" flags=(unconfined) {{ userns, }}'
    assert (profile in str(raised.value)) == (restricted == "1")


def test_output_that_cannot_be_written_names_the_cause():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([PROFILE, "list"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert "No space left" in done.stderr and "Errno" not in done.stderr


def test_32_bit_code_finds_the_kernels_headers():
    write("errors.c", "#include <errno.h>\nint main(void) { return ENOENT - 2; }\n")
    assert measured("errors.c --arch 32")["counts"]["Ir"] > 0
