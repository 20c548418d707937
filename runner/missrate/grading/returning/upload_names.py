"""The names by which Moodle's and Canvas's bulk upload know whose feedback a file is.

Moodle splits a name at its underscores, and takes the second part as the participant's id
(mod/assign/feedback/file/importziplib.php). Canvas takes the first two parts that are numbers as
the user and one of their uploads (infer_comment_context_from_filename, in its assignment model).
"""

import re

from missrate.grading.collecting.platform_names import Named
from missrate.grading.collecting.roster import Student
from missrate.grading.returning.people import NO_ROW, Match, printable

PAGE = "feedback.html"
LONGEST_NAME = 60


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
