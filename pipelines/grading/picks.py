"""Grades one run that someone asked for."""

from dataclasses import replace

import pyarrow as pa

from pipelines.grading.coverage import assignment_of, query_spans, standing_spans
from pipelines.grading.definitions import Definitions, version_of
from pipelines.grading.given import given_work
from pipelines.grading.results import Assignment, Row
from pipelines.grading.work import Work
from warehouse.errors import NotFoundError, VerdictlakeError
from warehouse.snapshot import Snapshot


def stored_run(snapshot: Snapshot, run_id: str) -> Row:
    if not (found := snapshot.rows("grading/one_run", run_id=run_id)):
        raise NotFoundError(f'There is no run "{run_id}" in the lake.')
    return found[0]


def picked_work(snapshot: Snapshot, run_id: str, judge_name: str | None) -> Work:
    """Ignore rates, triggers and filters, but not which judges the rules give the run's agent to."""
    definitions, run = Definitions(snapshot), stored_run(snapshot, run_id)
    config, assignments, pair_only = definitions.config(), [], []
    for judge in [definitions.named("judge", judge_name).value] if judge_name else config.judges:
        rules = [
            rule for rule in config.rules if judge.name in rule.judges and rule.names_agent(run["agent"])
        ]
        if not rules:
            continue
        singles = [rule for rule in rules if rule.mode == "single"]
        pair_only.append(not singles and run["paired_row_id"] is not None)
        rules = singles or rules
        instructions = "\n".join(dict.fromkeys(rule.instructions for rule in rules if rule.instructions))
        assignment = Assignment(judge, version_of(judge), rules[0].name, None, instructions)
        spans = [span for span in standing_spans(definitions, judge) if span.rule.mode == rules[0].mode]
        if spans and (sampled := query_spans(snapshot, "grading/sampled", spans, run_id).to_pylist()):
            assignment = assignment_of([spans[int(number)] for number in sampled[0]["spans"].split()])
        assignments.append(replace(assignment, is_picked=True))
    if not assignments:
        to = f'the judge "{judge_name}"' if judge_name else "a judge"
        raise VerdictlakeError(
            f'No rule gives the agent "{run["agent"]}" to {to}, so the run "{run_id}" was not graded. '
            "Add such a rule; with `trigger: manual` it grades only what is asked for."
        )
    work = given_work(snapshot, [run_id], assignments, again=True)
    partners = pa.array([run["paired_row_id"] if is_pair else None for is_pair in pair_only], pa.int64())
    return replace(
        work, rows=work.rows.drop_columns("paired_row_id").append_column("paired_row_id", partners)
    )
