"""What a student who handed in a predictor is shown."""

from missrate.model.feedback import Feedback
from missrate.report.document import Block, Card, Cards, Cell, Note, Table


def predictor_evidence(feedback: Feedback) -> list[Block]:
    if not feedback.measurements:
        return []
    bits = feedback.measurements[0].counts["predictor_bits"]
    rows: list[list[Cell | str]] = []
    for run in feedback.measurements:
        case, branches, wrong = str(run.parameters["case"]), run.counts["Bc"], run.counts["Bcm"]
        rate = f"{wrong / branches:.2%}"
        rows.append([case, f"{branches:,}", f"{wrong:,}", rate, f"{feedback.yardsticks[case]:,}"])
    columns = ["Trace", "Branches (Bc)", "Mispredicts (Bcm)", "Rate", "Mispredicts of tage:64"]
    return [
        Cards([Card("Storage", f"{bits:,} bits", f"of {feedback.budget_bits:,}")]),
        Table(columns, rows, text_columns=(0,)),
        Note("Your predictor starts afresh on each trace. tage:64 may use 64 KiB."),
    ]
