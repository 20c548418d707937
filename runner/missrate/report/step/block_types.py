"""A heap block is drawn as the parameter that most of its steps go through."""

from collections import Counter
from collections.abc import Sequence

from missrate.model.steps import Steps


def with_block_types(steps: Steps, titles: Sequence[str]) -> tuple[Steps, list[str]]:
    """Returns the steps and their data's titles. A block takes a parameter's name and type together
    or not at all: only if that points to its start, and nothing else would have the name."""
    in_all = Counter(step.datum for step in steps.steps)
    through = Counter((steps.steps[at].datum, view) for at, view in steps.viewed)
    chosen = {
        datum: steps.views[view]
        for (datum, view), times in through.items()
        if 2 * times > in_all[datum] and steps.views[view].low == steps.data[datum].low
    }
    data, found = list(steps.data), list(titles)
    for at, view in chosen.items():
        others = [other.name for datum, other in chosen.items() if datum != at]
        if view.name not in (*others, *titles[:at], *titles[at + 1 :]):
            shape = {"element": view.element, "dimensions": view.dimensions}
            data[at], found[at] = data[at].model_copy(update=shape), view.name
    return steps.model_copy(update={"data": data}), found
