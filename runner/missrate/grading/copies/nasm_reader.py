"""Finds the instructions of NASM source. Registers are its variables."""

import re
from collections.abc import Iterable, Iterator

from missrate.grading.copies.statements import Program, Statement
from missrate.grading.copies.tokens import DEEPEST, Macro, Preprocessor, Token, split, texts

_REGISTER = re.compile(
    r"[re]?([abcd])x|([abcd])[lh]|[re]?(si|di|bp)l?|(r\d+)[dwb]?|[xyz](mm\d+)", re.IGNORECASE
)
# No call, return or other instruction reads these without naming them.
_ONLY_BY_NAME = re.compile(r"register (b|bp|r1[1-5])")
_DATA = re.compile(r"d[bwdqoy]|res[bwdqoy]|times|incbin")
_UNSPOKEN = {"byte", "word", "dword", "qword", "oword", "yword", "short", "near", "rel"}
_IDLE = {"nop", "align", "alignb", "section", "segment", "global", "extern", "default", "bits"}
_READ_ONLY = ("cmp", "test", "push", "call", "j", "bt")
_SAME = {"jz": "je", "jnz": "jne", "jc": "jb", "jnc": "jae", "sal": "shl"}
_SAME |= {"movups": "movdqu", "movaps": "movdqa"}


def read(lines: Iterable[list[Token]], preprocessor: Preprocessor, program: Program) -> None:
    label, outer, runs_on = "", "", True
    for tokens in _without_macros(lines, preprocessor):
        words = texts(tokens)
        if words[1:2] == [":"] or (len(words) == 1 and words[0].startswith(".")):
            outer = outer if words[0].startswith((".", "%")) else words[0]
            new = _in_full(words[0], outer)
            if runs_on and label:
                program.leads_to[label].add(new)
            program.functions.add(new)
            label, runs_on, tokens, words = new, True, tokens[2:], words[2:]
        if not words or any(_DATA.fullmatch(word.lower()) for word in words[:2]):
            continue
        operation = words[0].lower()
        if runs_on and operation not in _IDLE and operation[0].isalpha():
            if statement := _instruction(tokens, label, outer):
                program.statements.append(statement)
            runs_on = operation not in ("ret", "jmp")
        # A label may lack its colon, and then code follows that only seems out of reach.
        runs_on = runs_on or (len(words) == 1 and operation not in ("ret", "nop"))


def _in_full(label: str, outer: str) -> str:
    return outer + label if label.startswith(".") else label


def _instruction(tokens: list[Token], label: str, outer: str) -> Statement | None:
    operation = tokens[0].text.lower()
    parts, names = [[_SAME.get(operation, operation)]], set()
    for operand in split(tokens[1:], ","):
        parts.append([])
        for word in texts(operand):
            if register := _REGISTER.fullmatch(word):
                word = f"register {register[register.lastindex or 0].lower()}"
                names.add(word)
            elif word.lower() in _UNSPOKEN or word in "()":
                continue
            elif word.lower() in ("rsp", "esp"):
                word = "rsp"
            elif word[0].isalpha() or (word[0] in "._%" and len(word) > 1):
                word = _in_full(word, outer)
                names.add(word)
            parts[-1].append(word)
    if operation in ("mov", "xchg") and parts[1:2] == parts[2:]:
        return None
    if operation in ("inc", "dec"):
        parts = [["add" if operation == "inc" else "sub"], *parts[1:], ["1"]]
    elif operation == "xor" and parts[1:2] == parts[2:]:
        parts = [["mov"], parts[1], ["0"]]
    writes = [] if operation.startswith(_READ_ONLY) or len(parts[1]) != 1 else parts[1]
    statement = Statement(parts, names, {token.line for token in tokens}, label, writes)
    if parts[0][0] in ("mov", "lea") and writes and _ONLY_BY_NAME.fullmatch(writes[0]):
        statement.only_for = writes[0]
    return statement


def _without_macros(
    lines: Iterable[list[Token]], preprocessor: Preprocessor
) -> Iterator[list[Token]]:
    """A `%rep` is read once."""
    macros: dict[str, list[list[Token]]] = {}

    def expanded(tokens: list[Token], depth: int) -> Iterator[list[Token]]:
        tokens = preprocessor.expanded(tokens)
        if tokens and tokens[0].text in macros and depth < DEEPEST:
            arguments = {f"%{n}": part for n, part in enumerate(split(tokens[1:], ","), 1)}
            for line in macros[tokens[0].text]:
                if preprocessor.budget < 0:
                    break
                yield from expanded(preprocessor.filled(Macro(None, line), arguments), depth + 1)
        elif tokens:
            yield tokens

    body: list[list[Token]] | None = None
    for tokens in lines:
        words = [word.lower() for word in texts(tokens[:3]) if word != ":"] or [""]
        if words[0] in ("%macro", "%imacro") and len(tokens) > 1:
            body = macros[tokens[1].text] = []
        elif words[0] == "%endmacro":
            body = None
        elif body is not None:
            body.append(tokens)
        elif words[1:2] == ["equ"]:
            value = tokens[3:] if tokens[1].text == ":" else tokens[2:]
            preprocessor.macros[tokens[0].text] = Macro(None, value)
        else:
            yield from expanded(tokens, 0)
