"""Makes C++'s threads work in a static program.

A libstdc++ that was built for a C library before glibc 2.34, as conda's is, refers to pthread's
functions only weakly. A static link then leaves them out, and std::thread throws an exception."""

import re
from collections.abc import Collection

from missrate.host import process
from missrate.host.remembered import for_one_command

_FUNCTION = re.compile(r"(?:__)?pthread_\w+|sched_yield")
_USES_THREADS = re.compile(r"(pthread|thrd|GOMP)_|_Z.*(St6thread|__future_base|St18condition_var)")


def link_flags(compiler: str, needed: Collection[str]) -> list[str]:
    """Empty where there is nothing to mend, since more code would move the program's addresses."""
    if not any(map(_USES_THREADS.match, needed)) or not (weak := _weak_references(compiler)):
        return []
    wanted = sorted(filter(_FUNCTION.fullmatch, {*weak, *needed}))
    return ["-pthread", "-Wl," + ",".join(f"-u{name}" for name in wanted)]


@for_one_command
def _weak_references(compiler: str) -> set[str]:
    library = process.run(process.Command([compiler, "-print-file-name=libstdc++.a"])).text.strip()
    listing = process.run(process.Command(["nm", "--undefined-only", library])).text
    return set(re.findall(rf"(?m) w ({_FUNCTION.pattern})$", listing))
