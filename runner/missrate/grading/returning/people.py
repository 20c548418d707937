"""Which people of a gradebook each submission is from. A doubtful match is none."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from missrate.analysis.grouping import grouped

NO_ROW = -1


@dataclass(frozen=True)
class Person:
    row: int
    """In the gradebook. A team's member may have NO_ROW."""
    name: str
    id: str
    aliases: frozenset[str]
    """Names, logins and ids, folded."""
    words: frozenset[str] = frozenset()
    """The words that the platform may use in the names of this person's files."""
    team: str = ""
    login: str = ""


@dataclass(frozen=True)
class Author:
    """What a download says about who handed a submission in."""

    label: str
    """Unique in the class: namesakes have their id behind the name."""
    id: str = ""
    platform: str = ""

    @property
    def name(self) -> str:
        return self.label.removesuffix(f" ({self.id})")


@dataclass(frozen=True)
class Match:
    author: Author
    people: tuple[Person, ...] = ()
    is_team: bool = False


def printable(text: str) -> str:
    """A sheet that is not in UTF-8 has bytes that no page or JSON can hold."""
    return text.encode(errors="replace").decode()


def login_of(text: str) -> str:
    return text.partition("@")[0].strip()


def folded(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def aliases(keys: Sequence[str]) -> frozenset[str]:
    """A login without its domain, and "Last, First" the other way round too."""
    turned = [" ".join(reversed(key.split(",", 1))) for key in keys]
    turned += [" ".join(reversed(key.rsplit(" ", 1))) for key in keys if "," not in key]
    return frozenset(map(folded, [*keys, *turned, *(key.split("@")[0] for key in keys)])) - {""}


def words_of(name: str) -> frozenset[str]:
    """Müller gives müller and ller, since only a to z survive in a sheet that is not UTF-8."""
    text = unicodedata.normalize("NFC", name).casefold()
    return frozenset(re.findall(r"[^\W\d_]{2,}", text) + re.findall(r"[a-z]{3,}", text))


def team_key(name: str) -> str:
    """A team's name, without the characters that Moodle drops or changes in a file's name."""
    kept = re.sub(r"""amp;|[&<>"`|':\\/_\s]""", "", unicodedata.normalize("NFC", name))
    return kept.casefold()


def match_all(authors: Sequence[Author], people: Sequence[Person], platform: str) -> list[Match]:
    """`platform` is the gradebook's. Its ids mean nothing in another platform's download."""
    by_id = grouped((person.id, person) for person in people)
    by_alias = grouped((alias, person) for person in people for alias in person.aliases)
    by_team = grouped((team_key(person.team), person) for person in people if person.team)

    def match(author: Author) -> Match:
        team = by_team.get(team_key(author.name), [])
        named = by_alias.get(folded(author.label), [])
        is_own_download = author.platform == platform
        # The id in the name of a team's files is the group's, and may be a participant's too.
        if team and (is_own_download or not named):
            is_one_team = len({person.team for person in team}) == 1
            return Match(author, tuple(team) if is_one_team else (), is_team=True)
        found = by_id.get(author.id, []) if is_own_download else named
        if is_own_download and platform == "Moodle":
            found = [person for person in found if _may_be(author, person, named)]
        return Match(author, tuple(found) if len(found) == 1 else ())

    matches = [match(author) for author in authors]
    claims = Counter(person for found in matches for person in found.people)
    return [
        Match(found.author, tuple(p for p in found.people if claims[p] == 1), found.is_team)
        for found in matches
    ]


def _may_be(author: Author, person: Person, named: Sequence[Person]) -> bool:
    """Moodle numbers groups, and each assignment's participants, apart. So the name must fit."""
    if named:
        return person in named
    if person.team:
        # Older versions give each member a copy, named "Team-Full name".
        return team_key(author.name).startswith(team_key(person.team) + "-")
    is_unreadable = person.name != printable(person.name) and not author.name.isascii()
    return bool(words_of(author.name) & person.words) or is_unreadable
