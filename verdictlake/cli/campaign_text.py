"""Campaigns, as the terminal shows them."""

from typing import Any

from pipelines.campaigns.estimate import ASSUMPTION, Estimate
from verdictlake.api.campaign_report import Report
from verdictlake.cli.output import show, show_table
from verdictlake.display import campaign_words as words
from verdictlake.wording import counted, money, signed_and_range

_MOST_TESTS = 20


def show_report(report: Report) -> None:
    summary = report.summary()
    facts = [summary["type"], summary["status"], counted(report.test_count, "test")]
    facts += [counted(summary["iterations"], "iteration")]
    if summary["cost_usd"] != 0 and not report.is_active:
        facts.append(f"model calls cost {money(summary['cost_usd'])}")
    show(f"{report.campaign_id}: {', '.join(facts)}")
    if not summary["is_gated"]:
        show(words.UNGATED)
    if summary["data"]:
        show(f"Data: {', '.join(words.data_set(each, summary['started_at']) for each in summary['data'])}")
    for target in summary["targets"]:
        score, path = words.span(**target["test_score"]), words.percent(target["decision_path"])
        show(f"\n{target['target']}: test score {score}, decision path {path}\n")
        rows = [
            (
                row["name"] + " (report only)" * row["report_only"],
                words.grader_mean(row),
                words.grader_range(row),
                *(
                    f"{count:,}"
                    for count in (row["measured"] or row["scored"], row["not_applicable"], row["failed"])
                ),
            )
            for row in target["graders"]
        ]
        show_table(["Grader", "Mean", "Range", "Scored", "N/A", "Failed"], rows)
        if coverage := words.coverage(target):
            show(coverage)


def show_comparison(compared: dict[str, Any]) -> None:
    show(f"From {compared['before']} to {compared['after']}\n")
    rows = [
        (
            row["name"] + " (report only)" * row["report_only"],
            f"{row['before']:.2f}",
            f"{row['after']:.2f}",
            signed_and_range(row["difference"], row["low"], row["high"]),
            f"{row['tests']:,}",
            row["conclusion"],
        )
        for row in compared["graders"]
    ]
    show_table(["Grader", "Before", "After", "Difference (95% interval)", "Tests", ""], rows)
    worse = compared["worse"]
    show("\nTests that got worse:" if worse else "\nNo test got worse.")
    for row in worse[:_MOST_TESTS]:
        show(f"  {row['test_id']}: {row['grader']} {row['before']:.2f} to {row['after']:.2f}")
    if len(worse) > _MOST_TESTS:
        show(f"  … and {len(worse) - _MOST_TESTS:,} more, which --json lists.")
    for note in compared["notes"]:
        show(note)


def show_estimate(estimate: Estimate) -> None:
    show(f"{counted(estimate.tests, 'test')}, {counted(estimate.answers, 'answer')}. Nothing was sent.")
    if estimate.items:
        rows = [(item.name, item.role, f"{item.calls:,}", money(item.cost_usd)) for item in estimate.items]
        show_table(["", "Role", "Model calls", "Cost"], rows)
    show(f"Estimated cost: {money(estimate.cost_usd)}. {ASSUMPTION}")
