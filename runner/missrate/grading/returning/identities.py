"""What each student is known as: for drawing their own data, and to a platform's bulk upload.

Moodle splits a name at its underscores, and takes the second part as the participant's id
(mod/assign/feedback/file/importziplib.php). Canvas takes the first two parts that are numbers as
the user and one of their uploads (infer_comment_context_from_filename, in its assignment model).
"""

import re
from collections.abc import Sequence

from missrate.grading.collecting.gradescope import User
from missrate.grading.collecting.platform_names import Named
from missrate.grading.collecting.roster import Student
from missrate.grading.returning.people import NO_ROW, Match, Person, aliases, login_of, printable
from missrate.grading.returning.student_sheet import some_of
from missrate.model.errors import InputError

KINDS = ("name", "id", "login")
PAGE = "feedback.html"
LONGEST_NAME = 60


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


def upload_names(student: Student, match: Match, gradebook_platform: str) -> list[str]:
    """The names of this student's page in the zip. It gets none that might reach someone else."""
    # Canvas passes feedback on to the whole group, so an upload that they share is answered once.
    if uploads := {named.upload: named for named in student.named if named.upload}:
        return [*map(_for_canvas, uploads.values())]
    participants = {who.id: who.name for who in student.named if who.is_participant and who.id}
    if gradebook_platform == "Moodle":
        participants |= {person.id: person.name for person in match.people if person.row != NO_ROW}
    return [_for_moodle(name, id) for id, name in participants.items()]


def _for_moodle(name: str, id: str) -> str:
    plain = re.sub(r"[\W_]+", " ", printable(name))[:LONGEST_NAME].strip() or "Participant"
    return f"{plain}_{id}_assignsubmission_file_/{PAGE}"


def _for_canvas(named: Named) -> str:
    if named.platform != "Canvas":
        return f"anon_{named.id}_{named.upload}_{PAGE}"
    plain = re.sub(r"[\W_]", "", printable(named.name)).lower()[:LONGEST_NAME]
    if plain.isdigit() or plain in ("", "anon"):
        plain = f"student{plain}"
    return f"{plain}_{named.id}_{named.upload}_{PAGE}"
