"""Which submissions are much alike."""

from missrate.model.record import Record


class Likeness(Record):
    pass
