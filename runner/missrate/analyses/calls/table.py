"""functions.csv: a row for each function, the costliest first."""

from missrate.host.csv_file import Field
from missrate.model.calls import CallGraph, Function
from missrate.model.result import Measurement


def tables(measurement: Measurement) -> dict[str, list[dict[str, Field]]]:
    if not (graph := measurement.calls):
        return {}
    columns = graph.events + [f"inclusive_{event}" for event in graph.events]
    rows: list[dict[str, Field]] = [
        {
            "function": function.name,
            "file": function.file,
            "calls": function.calls,
            **dict(zip(columns, function.own + function.inclusive, strict=True)),
            "line": _busiest_line(function, graph),
        }
        for function in sorted(graph.functions, key=lambda function: -function.inclusive[0])
    ]
    return {"functions": rows}


def _busiest_line(function: Function, graph: CallGraph) -> int | None:
    """Of those in its own file, the one with the most instructions."""
    own = [row for row in function.lines if row[1] and graph.files[row[0]] == function.file]
    return max(own, key=lambda row: row[2])[1] if own else None
