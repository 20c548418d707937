"""Says in words which data the TLB misses on, and what came of trying huge pages."""

from missrate.analyses.pages.result import HugePageTrial, pages_of
from missrate.analysis import words
from missrate.analysis.weights import Finding
from missrate.model.result import Measurement
from missrate.model.usage import title_of

MAIN_SHARE = 0.2


def why_tlb_misses(measurement: Measurement) -> list[Finding]:
    pages, misses = pages_of(measurement), measurement.counts["TLB_misses"]
    main = [data for data in pages.data if data.misses >= MAIN_SHARE * misses]
    text = "No one variable or heap block has many of those misses."
    if main:
        share = words.capitalised(words.part(sum(data.misses for data in main), misses))
        text = f"{share} of those misses are on {words.listed([title_of(d.name) for d in main])}."
    if pages.trial and pages.trial.why_not_advised:
        text += f" {about_trial(pages.trial, misses)}"
    return [Finding(text)]


def about_trial(trial: HugePageTrial, misses: int) -> str:
    after = f"{trial.fewest:,}" + (f" to {trial.most:,}" if trial.most > trial.fewest else "")
    text = (
        f"With {words.listed([title_of(name) for name in trial.data])} on huge pages, the TLB's "
        f"{misses:,} misses became {after} in a trial"
    )
    if trial.why_not_advised:
        return f"{text}. This is not advised, as {trial.why_not_advised}."
    return f"{text}."
