"""data.csv: a row for each variable or heap block, with its misses by cause and its usage."""

from missrate.analyses.causes.findings import misses_by_cause
from missrate.host.csv_file import Field
from missrate.model.result import Measurement
from missrate.model.usage import SITE


def tables(measurement: Measurement) -> dict[str, list[dict[str, Field]]]:
    """`file` and `line` are where heap blocks were allocated."""
    if not (explanation := measurement.explanation):
        return {}
    rows: list[dict[str, Field]] = []
    for name, outcomes in sorted(explanation.symbols.items(), key=lambda pair: -pair[1].misses):
        site, usage = SITE.fullmatch(name), explanation.usage.get(name)
        rows.append(
            {
                "data": name,
                "file": site[1] if site else None,
                "line": int(site[2]) if site else None,
                "accesses": outcomes.accesses,
                "misses": outcomes.misses,
                **{cause: getattr(outcomes, cause) for cause in misses_by_cause(measurement)},
                "loaded_bytes": usage.loaded_bytes if usage else None,
                "used_bytes": usage.used_bytes if usage else None,
                "stride": usage.stride if usage else None,
                "parameter": explanation.parameters.get(name),
            }
        )
    return {"data": rows}
