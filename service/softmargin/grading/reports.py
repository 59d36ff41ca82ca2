"""One result as a platform's results.json. Every text in them is ours, so none can carry a student's markup."""

from collections.abc import Callable
from typing import Any

from softmargin.schemas.grading import ItemResult, Platform, Result

Report = dict[str, Any]


def _feedback(item: ItemResult) -> str:
    return f"{item.verdict.capitalize()}. {item.hint or ''}".strip()


def gradescope(result: Result) -> Report:
    """Gradescope cannot withhold a grade, so an ungraded item is a test worth 0 of 0, neither passed nor failed."""
    tests = []
    for name, item in result.items.items():
        test = {"name": name, "score": item.points, "max_score": item.max_points, "output": _feedback(item)}
        if item.verdict != "ungraded":
            test["status"] = "passed" if item.verdict == "correct" else "failed"
        tests.append(test)
    report: Report = {"score": result.score, "tests": tests}
    if ungraded := [name for name, item in result.items.items() if item.verdict == "ungraded"]:
        report["output"] = f"This score is incomplete. Submit again, or ask your instructor for: {', '.join(ungraded)}."
        report["extra_data"] = {"ungraded": ungraded}
    return report | dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")


def prairielearn(result: Result) -> Report:
    """An attempt that is not gradable is free, so it must not tell which of the other answers are right."""
    unread = [item.hint for item in result.items.values() if item.verdict == "malformed"]
    late = [f"{name}: {item.hint}" for name, item in result.items.items() if item.verdict == "ungraded"]
    if unread or late:
        return {
            "gradable": False,
            "score": 0.0,
            "message": "This submission was not graded, and has not used an attempt.",
            "format_errors": list(dict.fromkeys([*unread, *late])),
        }
    tests = [
        {"name": name, "points": item.points, "max_points": item.max_points, "message": _feedback(item)}
        for name, item in result.items.items()
    ]
    return {"gradable": True, "score": result.score / result.max_score, "tests": tests}


REPORTS: dict[Platform, Callable[[Result], Report]] = {"gradescope": gradescope, "prairielearn": prairielearn}
