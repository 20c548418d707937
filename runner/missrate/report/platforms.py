"""One student's result as Gradescope and Autolab read it."""

import json
from typing import Any

from missrate.analysis import causes
from missrate.model.feedback import Feedback
from missrate.model.grades import NOT_GRADED, OK
from missrate.report.feedback_page import failure_text, lateness_text, score_text


def _summary(feedback: Feedback) -> str:
    grade = feedback.grade
    lines = [f"{feedback.title}: {score_text(grade, feedback.max_score)} ({grade.status})"]
    lines += [failure_text(feedback.failure)] if feedback.failure else []
    return "\n".join([*lines, *lateness_text(grade), *grade.remarks])


def gradescope(feedback: Feedback) -> str:
    """A fault of ours gives no score at all."""
    grade = feedback.grade
    explained = {m.parameters["case"]: causes.about_misses(m) for m in feedback.measurements}
    tests: list[dict[str, Any]] = [
        {
            "name": item.name,
            "number": str(number),
            "score": item.points,
            "max_score": item.max_points,
            "status": "passed" if item.points == item.max_points else "failed",
            "output": "\n".join([item.why, *(s for c in item.cases for s in explained.get(c, ()))]),
            "output_format": "text",
            "visibility": "visible",
        }
        for number, item in enumerate(grade.items, 1)
    ]
    if grade.flags:
        tests.append({"name": "Flags", "output": "\n".join(grade.flags), "visibility": "hidden"})
    results = {
        **({} if grade.status == NOT_GRADED else {"score": grade.score or 0}),
        "output": _summary(feedback),
        "output_format": "text",
        "visibility": "visible",
        "tests": tests,
        "leaderboard": [
            {
                "name": item.name,
                "value": item.value,
                "order": "asc" if item.lower_is_better else "desc",
            }
            for item in grade.items
            if item.value is not None and grade.status == OK
        ],
    }
    return json.dumps(results, indent=1) + "\n"


def autolab(feedback: Feedback, items: list[str]) -> str:
    """The last line holds the scores. Autolab has its own late penalty, so ours is left out."""
    grade = feedback.grade
    lines = [_summary(feedback), *(f"{item.name}: {item.why}" for item in grade.items)]
    if grade.status != NOT_GRADED:
        scores = dict.fromkeys(items, 0.0) | {item.name: item.points for item in grade.items}
        values = [item.value for item in grade.items if item.value is not None]
        board = [round(sum(scores.values()), 6), *values]
        lines.append(json.dumps({"scores": scores, "scoreboard": board}))
    return "\n".join(lines) + "\n"
