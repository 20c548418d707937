"""The machine keys as they are given, and the machines that they make. The command line, the
library and every kind of file take them, and several values of one key mean a machine for each."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, create_model

from missrate.machine.key import Key
from missrate.machine.table import KEYS
from missrate.model.errors import InputError
from missrate.model.geometry import ALL_LEVELS
from missrate.model.machine import Machine
from missrate.model.own_part import is_own
from missrate.model.record import Record

MOST_MACHINES = 1000


def _texts(given: Any) -> list[str]:
    values = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [str(item).lower() if isinstance(item, bool) else str(item) for item in values]


def _shapes(given: Any) -> list[str]:
    """A shape may also be written as a list of three, or as a table."""
    if isinstance(given, dict):
        named = {key.lower().replace("assoc", "ways"): value for key, value in given.items()}
        order = ("size", "entries", "ways", "line", "page")
        given = [named.pop(key) for key in order if key in named] + list(named)
    if not isinstance(given, list | tuple):
        return _texts(given)
    is_plain = [isinstance(item, int | str) and str(item).lower() != "none" for item in given]
    if given and all(is_plain) and not any(set(",;") & set(str(item)) for item in given):
        return [",".join(map(str, given))]
    return [text for item in given for text in _shapes(item)]


Values = Annotated[list[str], BeforeValidator(_texts)]
Shapes = Annotated[list[str], BeforeValidator(_shapes)]


if TYPE_CHECKING:

    class _Fields(Record):
        predictor: Values = []  # Of all the keys, code reads only this one by its name.

else:
    _fields = {name: (Shapes if key.is_shape else Values, []) for name, key in KEYS.items()}
    _Fields = create_model("Fields", __base__=Record, **_fields)


class MachineKeys(_Fields):
    def given_keys(self) -> list[str]:
        return [name for name in KEYS if getattr(self, name)]

    def applied_to_each(
        self,
        machines: Sequence[Machine],
        dashes: str = "--",
        keep_names: bool = True,
        folder: Path = Path(),
    ) -> list[Machine]:
        """Every machine with every combination of the values. C files lie in `folder`."""
        found = list(machines)
        for name in self.given_keys():
            key, texts = KEYS[name], getattr(self, name)
            what = dashes + name.replace("_", "-") if dashes else name
            if not key.is_shape:
                texts = [item for text in texts for item in key.split(text, what)]
            if len(found) * len(texts) > MOST_MACHINES:
                raise InputError(f"That is over {MOST_MACHINES:,} machines, which is the limit.")
            values = [read_value(key, text, what, folder) for text in texts]
            found = [key.applied_to(machine, value) for machine in found for value in values]
            if name in ALL_LEVELS and not keep_names:
                found = [machine.model_copy(update={"name": "custom"}) for machine in found]
        return found

    def applied_to_one(self, machine: Machine, folder: Path = Path()) -> Machine:
        found, *others = self.applied_to_each([machine], dashes="", folder=folder)
        if others:
            raise InputError("This describes one machine, so give each key one value.")
        return found


def read_value(key: Key, text: str, what: str, folder: Path) -> Any:
    """If the text names a C file of the user's, that is built."""
    if not (key.role and is_own(text)):
        return key.check(text, what)
    from missrate.targets.own_parts import build_part

    return build_part(folder / text, key.role)
