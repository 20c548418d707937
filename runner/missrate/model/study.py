"""How a study's measurements are to be shown. Each names its experiment in `group`."""

from missrate.model.record import Record

Selector = dict[str, bool | int | str]
"""Picks rows by their traits, like {"impl": "bitserial"}."""


class Prediction(Record):
    """The first figure of another experiment's row, times a factor."""

    experiment: str
    row: Selector = {}
    times: float = 1


class View(Record):
    title: str
    about: str = ""
    published: str = ""
    show: list[str]
    baselines: list[Selector] = []
    subtract: Selector = {}
    per_unit: bool = False
    predict: Prediction | None = None
    by_branch: bool = False


class Study(Record):
    about: str = ""
    views: list[View]
