"""What each student is known as, from which their own data is drawn."""

from collections.abc import Sequence

from missrate.grading.collecting.gradescope import User
from missrate.grading.collecting.roster import Student
from missrate.grading.returning.people import NO_ROW, Match, Person, aliases, login_of
from missrate.grading.returning.student_sheet import some_of
from missrate.model.errors import InputError

KINDS = ("name", "id", "login")


def in_class(student: Student, match: Match) -> dict[str, str]:
    """Of one student. A team is known by its name."""
    name = match.author.name
    known = {
        "": _known(name, name, name),
        "Blackboard": _known(login=name),
        "Moodle": _known(name, student.id),
        # Its names have lost their spaces and commas.
        "Canvas": _known(id=student.id),
    }.get(student.platform, {})
    for person in match.people:
        known |= of_one([person])
    return known


def _known(name: str = "", id: str = "", login: str = "") -> dict[str, str]:
    return {kind: text for kind, text in zip(KINDS, (name, id, login), strict=True) if text}


def authors_of_one(given: str, users: Sequence[User]) -> list[Person]:
    """Whom --student names, or else Gradescope's users in the order of their logins."""
    if given:
        return [Person(NO_ROW, given, given, aliases([given]), login=given)]
    people = []
    for user in users:
        name, id, address = user.name or "", str(user.sid or ""), user.email or ""
        keys = aliases([name, id, address])
        people.append(Person(NO_ROW, name, id, keys, login=login_of(address)))
    return sorted(people, key=lambda person: person.login.casefold())


def of_one(authors: Sequence[Person]) -> dict[str, str]:
    """A Gradescope group has no name, so its first member stands for it."""
    return _known(authors[0].name, authors[0].id, authors[0].login) if authors else {}


def check_known(students: Sequence[Student], kind: str, is_class: bool) -> None:
    unknown = [student.name for student in students if kind not in student.known_as]
    if unknown and not is_class:
        raise InputError(f"Each student has data of their own here. Give your {kind}: --student ID")
    if unknown:
        raise InputError(
            f"Each student's data is drawn from their {kind}, which is not known for: "
            f"{some_of(unknown)}. Give a --gradebook that has it for each (a login is Canvas's SIS "
            "Login ID, or Moodle's username or address), or change `student_id`."
        )
