"""A signal stops every program at once, and a failure stops only the programs of its own call."""

import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from missrate.experiment.executor import Executor
from missrate.host import pool, process
from support import PROFILE, processes_naming, wait_for, write


@pytest.fixture
def marker():
    """A word for the command lines of a test's programs. A test that fails leaves none running."""
    word = uuid.uuid4().hex
    yield word
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if word.encode() in path.read_bytes():
                os.kill(int(path.parent.name), signal.SIGKILL)


def sleep(marker):
    return process.run(
        process.Command([sys.executable, "-Sc", "import time; time.sleep(60)", marker])
    )


def sleep_in_a_thread(marker):
    with pool.Pool(1) as threads:
        return pool.result(threads.submit(sleep, marker))


def sleep_in_an_executor(marker):
    return Executor(2).map("Sleeping", sleep_in_a_thread, [marker] * 3)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_no_process(number, marker):
    write("loop.c", "int main() { for (;;); }")
    runner = subprocess.Popen(
        [PROFILE, "run", "loop.c", "--opt", "O0,O1,O2", "--", marker],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    wait_for(lambda: any("cachegrind" in line for line in processes_naming(marker)))
    runner.send_signal(number)
    assert runner.communicate(timeout=30)[1].strip() == b"Interrupted."
    assert runner.returncode == 130
    assert processes_naming(marker) == []


@pytest.mark.parametrize("waiting", [sleep, sleep_in_a_thread, sleep_in_an_executor])
def test_a_signal_that_reaches_another_thread_is_not_lost(waiting, marker):
    def take_the_signal():
        wait_for(lambda: processes_naming(marker))
        time.sleep(0.2)
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)

    earlier = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    thread, start = threading.Thread(target=take_the_signal), time.monotonic()
    thread.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            waiting(marker)
    finally:
        thread.join()
        signal.signal(signal.SIGUSR1, earlier)
    assert time.monotonic() - start < 30
    assert processes_naming(marker) == []


def test_a_signal_that_python_drops_still_stops_the_command():
    script = """
import signal, sys
from missrate.cli import main
from missrate.cli.run import command
class Doomed:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
measure = command.callback
command.callback = lambda **given: (bool(Doomed()), measure(**given))
sys.argv = ["profile", "run", "aes"]
main.main()
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 130


def test_a_failure_stops_its_own_programs_and_spares_another_call_s(marker):
    def fail_or_sleep(fails):
        if not fails:
            return sleep_in_an_executor(f"{marker}-doomed")
        wait_for(lambda: len(processes_naming(f"{marker}-doomed")) >= 2)
        raise LookupError

    def echo(descriptor):
        command = process.Command(["sh", "-c", "cat; :", f"{marker}-spared"])
        return process.run(command, lend={0: descriptor}, timeout=60)

    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as caller, os.fdopen(reading, "rb"):
        with os.fdopen(writing, "wb") as pipe:
            other = caller.submit(Executor(1).map, "Echoing", echo, [reading])
            wait_for(lambda: processes_naming(f"{marker}-spared"))
            with pytest.raises(LookupError):
                Executor(2).map("Failing", fail_or_sleep, [False, True])
            assert processes_naming(f"{marker}-doomed") == []
            pipe.write(b"still here")
        (finished,) = other.result()
    assert (finished.status, finished.stdout) == (0, b"still here")
    assert process.run(process.Command(["true"])).status == 0
