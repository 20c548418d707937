"""Runs `profile` in a new process that has its imports done. They are most of a small command's
time, and the tests run hundreds."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from unittest import mock

from missrate.cli.main import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["warmed_up", "warm_start"])


@cache
def _start_server():
    """It would not find the modules beside this one, and would say nothing of it."""
    with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent)):
        forkserver.ensure_running()


def _become_profile(words, environment, folder, outputs):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["profile", *words]
    main()


def run(words, cwd, timeout):
    _start_server()
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        given = (words, dict(os.environ), Path(cwd or ".").absolute(), outputs)
        process = _FORKS.Process(target=_become_profile, args=given)
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.terminate()
            raise subprocess.TimeoutExpired(words, timeout)
        printed = [path.read_text() for path in outputs]
    return subprocess.CompletedProcess(words, process.exitcode, *printed)
