"""Reads Gradescope's submission_metadata.json."""

from datetime import datetime
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from missrate.host import files
from missrate.model.errors import InputError
from missrate.model.record import describe_invalid

LARGEST_METADATA = 64 << 20


class _Dates(BaseModel):
    due_date: AwareDatetime | None = None


class User(BaseModel):
    name: str | None = None
    email: str | None = None
    sid: str | int | None = None
    """The school's id."""
    assignment: _Dates | None = None
    """Holds an extension."""


class Metadata(BaseModel):
    created_at: AwareDatetime
    assignment: _Dates | None = None
    users: list[User] = []

    @property
    def due(self) -> datetime | None:
        """A group has its members' latest deadline."""
        for_all = (self.assignment or _Dates()).due_date
        own = [(user.assignment or _Dates()).due_date or for_all for user in self.users]
        return max(filter(None, own), default=for_all)


def read_metadata(path: Path) -> Metadata:
    try:
        return Metadata.model_validate_json(files.read_text(path, LARGEST_METADATA))
    except ValidationError as error:
        raise InputError(
            f"{path} is not Gradescope's submission_metadata.json: {describe_invalid(error)}"
        ) from error
