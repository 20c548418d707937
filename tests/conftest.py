import contextlib
import fcntl
import gc
import os
import shutil
import signal
import tempfile
from pathlib import Path

import hypothesis
import pytest

import browser
from support import profile, write

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
# Container images often set this, and then every command compiles our source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# The Makefiles that tests run must not inherit the --jobs of `make test`.
os.environ.pop("MAKEFLAGS", None)
# Containers lack what every login sets, and some tools read it.
os.environ |= {"USER": "student", "LOGNAME": "student", "HOSTNAME": "lab", "LANG": "C.UTF-8"}
# A shell starts a background job deaf to Ctrl-C, and the commands that we interrupt would be too.
signal.signal(signal.SIGINT, signal.default_int_handler)
# As `profile` does, for the library's calls and the processes that warm_start.py forks.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "PYDANTIC_DISABLE_PLUGINS": "1"}
gc.set_threshold(100_000, 2, 2)


def pytest_collection_finish():
    """The modules and the tests live to the end, so no search for garbage need visit them."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def shared_build_cache(tmp_path_factory):
    """One empty cache for all workers. The folder KEPT_BUILDS keeps the tracer between runs."""
    base, is_worker = tmp_path_factory.getbasetemp(), "PYTEST_XDIST_WORKER" in os.environ
    shared = base.parent if is_worker else base
    os.environ["XDG_CACHE_HOME"] = str(shared / "cache")
    if kept := os.environ.get("KEPT_BUILDS"):
        (shared / "cache/missrate").mkdir(parents=True, exist_ok=True)
        for kind in ("tracer", "guards"):
            Path(kept, kind).mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                (shared / "cache/missrate" / kind).symlink_to(Path(kept, kind))
    if is_worker:
        # Otherwise every worker would build the tracer, all at the same time.
        with (shared / "first-build").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            profile("run copy --engine tracer --no-perf", cwd=base)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def chromium_is_stopped():
    with browser.running:
        yield


@pytest.fixture
def chromium():
    return browser.chromium()


@pytest.fixture
def open_page():
    """Opens a report. The test fails if its script does, or if it asks for any other file."""
    pages = browser.Pages()
    yield pages.open
    pages.close()


@pytest.fixture
def replace_tool():
    """Puts a script before a tool, in a folder that the sandbox's user can enter."""
    top = Path(tempfile.mkdtemp(dir="/var/tmp"))
    top.chmod(0o755)

    def replace(tool, script):
        real = shutil.which(tool)
        write(top / "bin" / tool, f'#!/bin/sh\nreal={real}\n{script}\nexec $real "$@"\n').chmod(
            0o755
        )
        return {"PATH": f"{top}/bin:{os.environ['PATH']}"}

    yield replace
    shutil.rmtree(top)
