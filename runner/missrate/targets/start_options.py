"""--env, --prepare and the compilers' flags, as typed."""

import re
import shlex
import shutil
from collections.abc import Sequence

from missrate.model.errors import InputError

_FIXED = ("VALGRIND_LIB", "VALGRIND_LAUNCHER", "VALGRIND_OPTS", "STACK_PADDING")


def split_words(text: str, what: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{what}: {str(error).lower()}.") from error


def parse_environment(texts: Sequence[str]) -> tuple[tuple[str, str], ...]:
    found = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not (equals and re.fullmatch(r"[A-Za-z_][\w.]*", name, re.ASCII)):
            raise InputError(f"--env takes NAME=VALUE, like SIZE=1000, not {text!r}.")
        if name in _FIXED:
            raise InputError(f"--env {name}: missrate sets that itself, so that counts repeat.")
        found[name] = value
    return tuple(sorted(found.items()))


def parse_commands(text: str) -> tuple[tuple[str, ...], ...]:
    """Commands with && or ; between them. No shell runs them, so what needs one is refused."""
    quoted = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
    outside_quotes = re.sub(quoted, lambda match: "_" * len(match[0]), text)
    if special := re.search(r"[*?$`|<>()&]|(?<!\S)~", outside_quotes.replace("&&", "")):
        raise InputError(
            f"--prepare runs no shell, so {special[0]} would be taken as it stands. "
            f"Name one: --prepare {shlex.quote('sh -c ' + shlex.quote(text))}"
        )
    commands = []
    for part in re.finditer(r"[^;&]+", outside_quotes):
        words = split_words(text[part.start() : part.end()], f"--prepare {text}")
        if words and not shutil.which(words[0]):
            raise InputError(f"--prepare: there is no program {words[0]}.")
        commands += [tuple(words)] if words else []
    return tuple(commands)
