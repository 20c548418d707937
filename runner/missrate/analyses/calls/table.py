"""functions.csv: a row for each function, the costliest first."""

from missrate.host.csv_file import Field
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
        }
        for function in sorted(graph.functions, key=lambda function: -function.inclusive[0])
    ]
    return {"functions": rows}
