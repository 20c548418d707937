"""Finds the functions and the statements of C and C++, by their brackets alone."""

from dataclasses import dataclass, field, replace

from missrate.grading.copies import c_words
from missrate.grading.copies.statements import Program, Statement
from missrate.grading.copies.tokens import DEEPEST, Token, is_name, partners, split, texts

_LOOPS = ("for", "while")
_TESTS = (*_LOOPS, "if", "switch")
_LEAVING = ("return", "break", "continue")
_NEVER = (["0"], ["false"], ["!", "1"])


@dataclass(frozen=True)
class _Place:
    function: str = ""
    under: Statement | None = None
    depth: int = 0
    is_dead: bool = False
    variables: dict[str, str] = field(default_factory=dict)
    """The function's own. Each has a name that no other in the program has."""

    def inside(self, under: Statement | None = None, is_dead: bool = False) -> "_Place":
        is_dead = is_dead or self.is_dead
        return _Place(self.function, under or self.under, self.depth + 1, is_dead, self.variables)


def read(tokens: list[Token], program: Program) -> None:
    first = len(program.statements)
    _Reader(tokens, program).block(0, len(tokens), _Place())
    c_words.settle(program.statements[first:], program)


class _Reader:
    def __init__(self, tokens: list[Token], program: Program) -> None:
        self.tokens, self.words, self.closes = tokens, texts(tokens), partners(tokens)
        self.program = program

    def block(self, at: int, end: int, place: _Place) -> None:
        has_left = False
        while at < end:
            word = self.words[at]
            if word in ("case", "default") or self._word(at + 1) == ":":
                has_left = False
            at = self._statement(at, end, replace(place, is_dead=True) if has_left else place)
            has_left = has_left or word in _LEAVING

    def _word(self, at: int) -> str:
        return self.words[at] if at < len(self.words) else ""

    def _statement(self, at: int, end: int, place: _Place) -> int:
        """Reads one, and returns where the next begins."""
        if at >= end:
            return end
        word = self.words[at]
        if word == "case" and ":" in self.words[at : at + 8]:
            colon = self.words.index(":", at)
            self._add(self.tokens[at:colon], place)
            return colon + 1
        if is_name(word) and self._word(at + 1) == ":":
            return at + 2
        if place.depth > DEEPEST and word in ("{", "do", *_TESTS):
            return at + 1
        if word == "{":
            close = self.closes.get(at, end)
            self.block(at + 1, close, place.inside())
            return close + 1
        if word in ("}", ";", "else"):
            return at + 1
        if word == "do":
            return self._statement(at + 1, end, place.inside())
        if word in _TESTS and at + 1 in self.closes:
            return self._tested(at, end, place)
        return self._simple(at, end, place)

    def _tested(self, at: int, end: int, place: _Place) -> int:
        """A `for` is read as the `while` that does the same."""
        word, close = self.words[at], self.closes[at + 1]
        test, step = self.tokens[at + 2 : close], []
        if word == "for" and len(parts := split(test, ";")) == 3:
            start, test, step = parts
            self._declaration_or_other(start, place)
        is_never = texts(test) in _NEVER
        header = None
        if not is_never and not (word == "if" and texts(test) in (["1"], ["true"])):
            keyword = Token("while" if word in _LOOPS else word, self.tokens[at].line)
            header = self._add([keyword, *test], place)
        body = place.inside(header, is_never)
        after = self._statement(close + 1, end, body)
        self._declaration_or_other(step, body)
        if word == "if" and after < end and self.words[after] == "else":
            return self._statement(after + 1, end, place.inside(header))
        return after

    def _simple(self, start: int, end: int, place: _Place) -> int:
        at, is_assignment = start, False
        while at < end and (word := self.words[at]) not in (";", "}"):
            if word in _TESTS and at > start:
                break
            is_list = is_assignment and self.words[at - 1] != ")"
            if word == "{" and not is_list:
                return self._with_body(start, at, end, place)
            is_assignment = is_assignment or (word == "=" and self.words[at - 1] != "operator")
            at = self.closes.get(at, at) + 1
        self._declaration_or_other(self.tokens[start:at], place)
        return at

    def _with_body(self, start: int, brace: int, end: int, place: _Place) -> int:
        """A function, or a structure, a namespace or the like."""
        head, close = self.words[start:brace], self.closes.get(brace, end)
        if place.depth > DEEPEST:
            return brace + 1
        if "enum" in head and "(" not in head:
            for constant in split(self.tokens[brace + 1 : close], ","):
                self._declare(constant, place)
        elif name := self._function_name(start, brace):
            self.program.functions.add(name)
            self.block(brace + 1, close, _Place(name, depth=place.depth + 1))
        else:
            self.block(brace + 1, close, place.inside())
        return close + 1

    def _function_name(self, at: int, brace: int) -> str:
        if "operator" in self.words[at:brace]:
            return "operator"
        while at < brace and self.words[at] != "=":
            word = self.words[at]
            if self.words[at + 1] == "(" and is_name(word) and word not in c_words.UNSPOKEN:
                return word
            at = self.closes.get(at, at) + 1
        return ""

    def _declaration_or_other(self, tokens: list[Token], place: _Place) -> None:
        if not tokens or tokens[0].text in ("typedef", "using", "template"):
            return
        is_declaration = c_words.is_declaration(texts(tokens))
        for part in split(tokens, ","):
            if is_declaration:
                self._declare(part, place)
            elif part and place.function:
                self._add(part, place)

    def _declare(self, tokens: list[Token], place: _Place) -> None:
        """Only a first value is kept, so it is all one where and in what order things are
        declared."""
        words = texts(tokens)
        equals = words.index("=") if "=" in words else len(words)
        end = next((at for at in range(equals) if words[at] in ("[", "(")), equals)
        if not end or not is_name(name := words[end - 1]):
            return
        if words[end : end + 1] != ["("] and place.function:
            place.variables[name] = f"{name} of {place.function}"
        self.program.declared.add(place.variables.get(name, name))
        if words[end : end + 1] == ["["]:
            self.program.arrays.add(place.variables.get(name, name))
        if equals < len(words):
            self._add([tokens[end - 1], *tokens[equals:]], place)

    def _add(self, tokens: list[Token], place: _Place) -> Statement | None:
        if place.is_dead:
            return None
        words = [place.variables.get(token.text, token.text) for token in tokens]
        lines = {token.line for token in tokens}
        statement = Statement([words], set(), lines, place.function, under=place.under)
        self.program.statements.append(statement)
        return statement
