import contextlib
import os
import shutil
import signal
import tempfile
from pathlib import Path

import hypothesis
import pytest

import browser
from support import write

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
# Container images often set this, and then every command compiles our source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Containers lack what every login sets, and some tools read it.
os.environ |= {"USER": "student", "LOGNAME": "student", "HOSTNAME": "lab", "LANG": "C.UTF-8"}
# A shell starts a background job deaf to Ctrl-C, and the commands that we interrupt would be too.
signal.signal(signal.SIGINT, signal.default_int_handler)
# As `profile` does, for the processes that warm_start.py forks.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(scope="session", autouse=True)
def shared_build_cache(tmp_path_factory):
    """One empty cache for all workers, which also tries builds that race each other."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["XDG_CACHE_HOME"] = str(shared / "cache")
    if kept := os.environ.get("KEPT_BUILDS"):
        # Between commits, building the tracer anew would be most of the time.
        (shared / "cache/missrate").mkdir(parents=True, exist_ok=True)
        for kind in ("tracer", "guards"):
            Path(kept, kind).mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                (shared / "cache/missrate" / kind).symlink_to(Path(kept, kind))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def chromium():
    yield from browser.started()


@pytest.fixture
def open_page(chromium):
    """Opens a report. The test fails if its script does, or if it asks for any other file."""
    pages = browser.Pages(chromium)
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
