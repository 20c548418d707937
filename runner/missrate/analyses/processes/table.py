"""processes.csv: a row for each process, with each parent before its children."""

from missrate.host.csv_file import Field
from missrate.model.result import Measurement


def tables(measurement: Measurement) -> dict[str, list[dict[str, Field]]]:
    rows: list[dict[str, Field]] = [
        {
            "process": member["process"],
            "command": member["command"],
            **member["counts"],
            "parent": member["parent"],
            "Ir_before_exec": member["before_exec"] if member["counts"] else None,
        }
        for member in measurement.analyses.get("processes", [])
    ]
    return {"processes": rows}
