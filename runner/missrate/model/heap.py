"""Where a program's heap blocks lay."""

from missrate.model.record import Record


class Series(Record):
    """Blocks of one size, which one line allocated at even distances."""

    name: str
    first: int
    size: int
    spacing: int = 0
    count: int = 1
    alignment: int = 0
    """What the program asked for, as with aligned_alloc."""
    is_from_mmap: bool = False

    @property
    def addresses(self) -> range:
        return range(
            self.first, self.first + (self.count - 1) * self.spacing + 1, self.spacing or 1
        )


class Heap(Record):
    word: int = 8
    """The bytes of a pointer."""
    series: list[Series] = []
    """In the order in which they began. A line whose blocks lie in no order has none."""

    def blocks_of(self, name: str) -> list[tuple[int, Series]]:
        """Each with its address. Blocks that were in one place at different times count once."""
        return [(at, some) for some in self.series if some.name == name for at in some.addresses]
