"""A campaign as JUnit XML: a suite for each target, with a case for each test, and one for the gates."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pipelines.campaigns.report import Answer, Figures

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_COUNTS = {"tests": ".//testcase", "failures": ".//failure", "errors": ".//error", "skipped": ".//skipped"}


def junit(figures: Figures, least: float, problems: list[str]) -> bytes:
    answers = defaultdict(list)
    low_scores: dict[tuple[str, int], dict[str, float]] = defaultdict(dict)
    for answer in figures.answers():
        answers[answer.target, answer.test_id].append(answer)
    for row in figures.test_scores.to_pylist():
        if row["score"] < least and not row["report_only"]:
            low_scores[row["target"], row["position"]][row["grader"]] = row["score"]
    tests = figures.query("tests", test_id=None).select(["position", "test_id"]).to_pylist()
    name = figures.campaign["name"]
    root = Element("testsuites", name=name)
    for target in (each["name"] for each in figures.campaign["targets"]):
        suite = SubElement(root, "testsuite", name=f"{name}: {target}")
        for test in tests:
            case = SubElement(suite, "testcase", classname=f"{name}.{target}", name=test["test_id"])
            _fill(case, answers[target, test["test_id"]], low_scores[target, test["position"]])
    gates = SubElement(
        SubElement(root, "testsuite", name=f"{name}: gates"), "testcase", classname=name, name="gates"
    )
    if problems:
        SubElement(gates, "failure", message=problems[0]).text = "\n".join(problems)
    for element in (root, *root):
        element.attrib |= {key: str(len(element.findall(path))) for key, path in _COUNTS.items()}
    indent(root)
    text = _NOT_IN_XML.sub("\ufffd", tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()


def _fill(case: Element, answers: list[Answer], low_scores: dict[str, float]) -> None:
    case.set("time", f"{sum(answer.run.duration_ms or 0 for answer in answers) / 1000:.3f}")
    verdicts = [verdict for answer in answers for verdict in answer.verdicts]
    errors = [
        f"The target failed: {answer.run.error}" for answer in answers if answer.run.status != "completed"
    ]
    errors += [f"{each.grader} failed: {each.reasoning}" for each in verdicts if each.outcome == "failed"]
    if errors:
        SubElement(case, "error", message=errors[0]).text = "\n".join(errors)
    elif low_scores:
        message = ", ".join(f"{grader} {score:.2f}" for grader, score in sorted(low_scores.items()))
        reasons = (f"{each.grader}: {each.reasoning}" for each in verdicts if each.grader in low_scores)
        SubElement(case, "failure", message=message).text = "\n".join(dict.fromkeys(reasons))
    elif not any(verdict.outcome == "scored" for verdict in verdicts):
        SubElement(case, "skipped", message="No grader scored it." if answers else "It was not asked.")
