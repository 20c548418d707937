"""Says whether this container can give the grader's counts. It runs when you open it."""

import ctypes
import errno
import json
import platform
import re
import subprocess
import sys
from pathlib import Path

PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 22, 2


def has_seccomp() -> bool:
    """A kernel that takes filters objects to the address 0. An emulator objects to the call."""
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, None)
    return ctypes.get_errno() == errno.EFAULT


def found(name: str) -> str:
    if name == "glibc":
        return platform.libc_ver()[1]
    if name == "AVX2":
        return "yes" if "avx2" in Path("/proc/cpuinfo").read_text().split() else "no"
    option = "-dumpfullversion" if name.startswith(("gcc", "g++")) else "--version"
    try:
        printed = subprocess.run([name, option], capture_output=True, text=True).stdout
    except OSError:
        return "missing"
    version = re.search(r"\d+(\.\d+)+", printed)
    return version[0] if version else "unknown"


if __name__ == "__main__":
    if not has_seccomp():
        sys.exit(
            "`profile grade` cannot run here: it needs seccomp, which Rosetta and QEMU's "
            "emulation of single programs lack. See Apple silicon in .devcontainer/README.md."
        )
    theirs = json.loads(Path(__file__).with_name("grader.json").read_text())
    ours = {name: found(name) for name in theirs}
    for name in theirs:
        if ours[name] != theirs[name]:
            print(f"Counts may differ: {name} is {ours[name]} here, {theirs[name]} for the grader.")
    if ours == theirs:
        print("As for the grader:", ", ".join(f"{name} {ours[name]}" for name in ours))
