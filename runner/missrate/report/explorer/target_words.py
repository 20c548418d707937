"""The words of a command that choose one variant of a sweep's target."""

import re
import shlex
from collections.abc import Iterator, Sequence

from missrate.analysis.labels import MACHINE_TRAITS
from missrate.model.result import Measurement, Result
from missrate.report.explorer import asked
from missrate.report.explorer.asked import NoCommandError, Request, option

_AS_GIVEN = ("key", "iv", "input", "stdin", "arch", "trace", "only")
_FLAGS = ("cflags", "nasmflags", "prepare")
# Any other option might change the counts in a way that the command would miss.
_KNOWN = {
    *("words", "arguments", "args", "param", "env", "impl", "opt", "cc", "function"),
    *("any_status", "timeout", "engine", "size", "assoc", "line", "cache", "verify", "output"),
    *_AS_GIVEN,
    *_FLAGS,
    *MACHINE_TRAITS,
}
_SWEEP_COMMANDS = ("profile sweep ", "missrate.sweep(")
_USUAL_TIMEOUT = 600
_UNSTEADY = ("threads", "randomness", "real-timer", "folder", "unverified")
# What library/sweep.py takes for a list among a program's arguments.
SWEPT = re.compile(r"\d+((,|\.\.)\d+)+|\d+[KM]?\.\.\d+[KM]", re.IGNORECASE)
_PIPE = re.compile(r"/dev/(fd/|stdin)|/proc/\w+/fd/")


def target_words(result: Result, measurement: Measurement, command: str) -> dict[str, str]:
    """The command's start and end, quoted for a shell, and a remark. The machine goes between."""
    request = result.request
    # A result that came without a request is given that of whatever loads it.
    is_asked_for = "words" in request and result.command.startswith(_SWEEP_COMMANDS)
    if not is_asked_for or request.keys() - _KNOWN - measurement.parameters.keys():
        raise NoCommandError("this result does not record in full how it was asked for")
    if measurement.trace and measurement.target == "standard input":
        raise NoCommandError("the trace came from standard input")
    words = [*_target(request, measurement), *_variant(request, measurement)]
    arguments, swept = _arguments(request, measurement)
    for name in _AS_GIVEN:
        if name in request:
            words += option(name, asked.comma_list(request[name]))
    for name in _FLAGS:
        if given := request.get(name):
            flags = given if isinstance(given, str) else shlex.join(asked.texts(given))
            words += option(name, _filled(flags, swept))
    for pair in asked.pairs(request.get("env", [])):
        words += option("env", _filled(pair, swept))
    if request.get("any_status"):
        words.append("--any-status")
    if float(request.get("timeout", 0)) > _USUAL_TIMEOUT:
        words += option("timeout", request["timeout"])
    functions, remarks = _functions(result, measurement)
    everything = [*words, *functions, *arguments]
    if any(_PIPE.match(word) for word in everything):
        raise NoCommandError("the input came from a pipe")
    if any("?" in word for word in everything):
        remarks.append("A ? may stand for a byte that was not text; if so, put that back.")
    if not measurement.impl or request.keys() & {"input", "key", "machine"}:
        remarks.insert(0, "Run it in the folder where the sweep ran, on the same files.")
    if any(caveat.kind in _UNSTEADY for caveat in measurement.caveats):
        remarks.append("This program's counts may differ from run to run: the notes say why.")
    return {
        "start": f"profile {command} {shlex.join(words + functions)}",
        "end": shlex.join(["--", *arguments]) if arguments else "",
        "remark": " ".join(remarks),
    }


def _target(request: Request, measurement: Measurement) -> Sequence[str]:
    if measurement.impl:
        return [measurement.target]
    found = set(_spellings(asked.texts(request["words"]), f"{measurement.target} "))
    if len(found) != 1:
        raise NoCommandError("this result does not say which of its files made this variant")
    (words,) = found
    if any(word.startswith("-") for word in words):
        raise NoCommandError("a file's name starts with a dash, and would pass for an option")
    return words


def _spellings(words: Sequence[str], target: str) -> Iterator[tuple[str, ...]]:
    """Each word is a file or a list of them, and `target` is one of each with a space after it."""
    if not words:
        if not target:
            yield ()
        return
    for choice in {words[0], *asked.items(words[0])}:
        if target.startswith(f"{choice} "):
            for rest in _spellings(words[1:], target[len(choice) + 1 :]):
                yield (choice, *rest)


def _variant(request: Request, measurement: Measurement) -> Iterator[str]:
    """One value of each list."""
    if "impl" in request:
        yield from option("impl", measurement.impl)
    own = {pair.partition("=")[0] for pair in asked.pairs(request.get("param", []))}
    for name, value in measurement.parameters.items():
        if name in own:
            yield from option("param", f"{name}={value}")
        if name in request and (measurement.impl or name in ("opt", "cc")):
            yield from option(name, value)


def _arguments(request: Request, measurement: Measurement) -> tuple[list[str], dict[str, str]]:
    """With the value that each list among them has here, by the name that the sweep gave it."""
    given = request.get("arguments", request.get("args", []))
    words = [*map(asked.comma_list, given)] if isinstance(given, list) else shlex.split(str(given))
    lists = [at for at, word in enumerate(words) if SWEPT.fullmatch(word)]
    swept = {}
    for at in [] if request.get("param") else lists:
        name = "N" if len(lists) == 1 else f"arg{at + 1}"
        words[at] = swept[name] = str(measurement.parameters[name])
    return [_filled(word, swept) for word in words], swept


def _filled(text: str, values: dict[str, str]) -> str:
    for name, value in values.items():
        text = text.replace(f"{{{name}}}", value)
    return text


def _functions(result: Result, measurement: Measurement) -> tuple[list[str], list[str]]:
    """With remarks."""
    if not measurement.function:
        return [], []
    named = asked.comma_list(result.request.get("function", measurement.function))
    if named != measurement.function and any("-fno-inline" in note for note in result.notes):
        remark = (
            "The functions stay together, as they decide how the program is built. "
            f"This point is the row of {measurement.function}."
        )
        return option("function", named), [remark]
    return option("function", measurement.function), []
