"""Carries out advice on loops, from its printed words alone. Each header has a line to itself."""

import re

HEADER = r"for *\((?P<type>[\w: ]*?)(?P<name>\w+) *= *(?P<first>[^;]*);(?P<test>[^;]*);[^)]*\)"
MOVE = r"[Mm]ove lines? (\d+)(?: to (\d+))? into (?:a new loop|new loops) over (.*), (\w+) the loop"


def reordered(change, source):
    lines = ["", *source.splitlines()]
    *moves, last = change.split("; then ")
    named = [(name, int(line)) for name, line in re.findall(r"(\w+) \(line (\d+)\)", last)]
    headers = {name: re.search(HEADER, lines[line]) for name, line in named}
    assert all(header["name"] == name for name, header in headers.items())
    order = [headers[name] for name, _ in (named[::-1] if last.lower()[:4] == "swap" else named)]
    new, added = [header[0] for header in order], {"before": "", "after": ""}
    if sizes := re.search(r"tiles of (.*) iterations", last):
        outer, new = zip(*map(tiled, order, sizes[1].split(" by ")), strict=True)
        new = [" ".join([*outer, new[0]]), *new[1:]]
    for move in moves:
        first, end, names, side = re.match(MOVE, move).groups()
        moved = range(int(first), int(end or first) + 1)
        loops = " ".join(headers[name][0] for name in re.split(", | and ", names))
        added[side] += f"{loops} {{ {' '.join(lines[line] for line in moved)} }}"
        lines[moved.start : moved.stop] = [""] * len(moved)
    places = sorted(line for _, line in named)
    for line, header in zip(places, new, strict=True):
        lines[line] = lines[line].replace(re.search(HEADER, lines[line])[0], header)
    before, rest = "\n".join(lines[1 : places[0]]), "\n".join(lines[places[0] :])
    end = end_of_statement(rest)
    return f"{before}\n{{ {added['before']} {rest[:end]} {added['after']} }}{rest[end:]}\n"


def tiled(header, size):
    kind, name = header["type"], header["name"]
    sign, bound = re.fullmatch(rf" *{name} *(<=?) *(.*)", header["test"]).groups()
    end, tile = f"({bound}){' + 1' if sign == '<=' else ''}", f"{name}_tile"
    least = f"({tile} + {size} < {end} ? {tile} + {size} : {end})"
    return (
        f"for ({kind or 'int '}{tile} = {header['first']}; {tile} < {end}; {tile} += {size})",
        f"for ({kind}{name} = {tile}; {name} < {least}; {name}++)",
    )


def end_of_statement(text):
    depth = 0
    for at, letter in enumerate(text):
        depth += (letter in "({") - (letter in ")}")
        if depth == 0 and letter in ";}":
            return at + 1
    raise AssertionError("The loop has no end.")
