"""The base of everything that is stored in a file."""

from pydantic import BaseModel, ConfigDict, ValidationError


class Record(BaseModel):
    # Validators are built on first use, so that a command pays only for the records it needs.
    model_config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False)


def describe_invalid(error: ValidationError) -> str:
    """One sentence about the first field that is wrong; a misspelt key explains a missing one."""
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    steps = [f"#{step + 1}" if isinstance(step, int) else step for step in problem["loc"]]
    where = " ".join(steps)
    if problem["type"] == "extra_forbidden":
        return f"`{where}` is not a known key."
    if problem["type"] == "missing":
        return f"`{where}` is missing."
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    message += "" if message.endswith("?") else "."
    return f"`{where}`: {message}" if where else message
