"""Runs `profile` in a new process that has its imports done. They are most of a small command's
time, and the tests run hundreds."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
from functools import cache
from multiprocessing import connection, forkserver
from pathlib import Path
from unittest import mock

from missrate.cli.main import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["warmed_up", "warm_start"])
# To start one process, multiprocessing reads the status of others, which can be read only once.
_one_at_a_time = threading.Lock()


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


def run(words, environment, cwd, timeout):
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        given = (words, environment, Path(cwd or ".").absolute(), outputs)
        process = _FORKS.Process(target=_become_profile, args=given)
        with _one_at_a_time:
            _start_server()
            process.start()
        if not connection.wait([process.sentinel], timeout):
            process.terminate()
            raise subprocess.TimeoutExpired(words, timeout)
        with _one_at_a_time:
            process.join()
        printed = [path.read_text() for path in outputs]
    return subprocess.CompletedProcess(words, process.exitcode, *printed)
