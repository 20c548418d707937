"""Says why assembly did not build, where it is written for another processor or assembler."""

import re
from pathlib import Path

# A line of each that no x86 assembler takes, and that none of the others has.
_PROCESSORS = {
    "MIPS": r"(?:l[aiwb]|s[wb]|move|addi?u?|jr|b(?:eq|ne))\s+\$(?:[vatsk]\d|ra|sp|zero)\b.*",
    "RISC-V": r"ecall|(?:l[aiwd]|s[wd]|mv|addi|auipc)\s+(?:[atsx]\d+|sp|ra)[,\s].*",
    "64-bit ARM": r"(?:ld[rp]|st[rp]|adrp|mov)\s+[xw]\d+\s*,\s*(?:[\[#]|[xw]\d+\b).*|svc\s+#0",
    "32-bit ARM": r"(?:ldr|str)\s+r\d+\s*,\s*[\[=].*|bx\s+lr|(?:push|pop)\s+\{.*",
}
_NASM = r"(?:section|segment)\s+\.\w+.*|global\s+\w+.*"
_GNU = r"\.(?:globl|global|intel_syntax)\s.*|\w+\s+.*%[re](?:[a-d]x|[sd]i|[sb]p)\b.*"
_LONGEST_LINE = 200


def cause(name: str, source: bytes, said: str) -> str:
    """Empty, unless one of the lines that the assembler refused gives it away."""
    path, lines = Path(name), source.decode(errors="replace").split("\n")
    is_gnu = path.suffix.lower() == ".s"
    if not (is_gnu or path.suffix.lower() in (".asm", ".nasm")):
        return ""
    causes = {
        pattern: f"{processor} assembly, and missrate runs only x86 code"
        for processor, pattern in _PROCESSORS.items()
    }
    if is_gnu:
        causes[_NASM] = "NASM's syntax, but a .s file is for GNU as. NASM's files end in .asm"
    else:
        causes[_GNU] = "GNU syntax, but this file is for NASM. Files for GNU as end in .s"
    numbers = re.findall(rf"{re.escape(path.name)}:(\d{{1,9}}):(?:\d+:)? [Ee]rror", said)
    refused = {at: lines[at - 1] for at in map(int, numbers) if 0 < at <= len(lines)}
    for pattern, reason in causes.items():
        for number, line in refused.items():
            statement = " ".join(re.sub(r"^\s*[\w.]+:", "", line[:_LONGEST_LINE]).split())
            if re.fullmatch(pattern, statement, re.IGNORECASE):
                return f"Line {number} of {path.name}, `{statement}`, looks like {reason}."
    return ""
