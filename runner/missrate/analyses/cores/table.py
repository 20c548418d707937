"""cores.csv: a row for each core."""

from missrate.host.csv_file import Field
from missrate.model.result import Measurement
from missrate.report.formats.spreadsheet import whole


def tables(measurement: Measurement) -> dict[str, list[dict[str, Field]]]:
    rows: list[dict[str, Field]] = [
        {
            "core": at,
            **core.counts,
            "modelled_cycles": whole(core.ends),
            "modelled_working": whole(core.works),
            "modelled_waiting": whole(core.waits),
        }
        for at, core in enumerate(measurement.multicore.cores if measurement.multicore else ())
    ]
    return {"cores": rows}
