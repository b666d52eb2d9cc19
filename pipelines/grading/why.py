"""Says, for each rule, why a run was or was not graded."""

from collections.abc import Iterator

from pipelines.grading.config import Judge, Rule
from pipelines.grading.coverage import MOST_ATTEMPTS, Span, backfill_spans, query_spans, standing_spans
from pipelines.grading.definitions import Definitions
from pipelines.grading.picks import stored_run
from pipelines.grading.plan import find
from pipelines.grading.results import Row
from pipelines.grading.selection import Selections
from pipelines.run import PRODUCTION
from warehouse.snapshot import Snapshot


def why(snapshot: Snapshot, run_id: str) -> Iterator[Row]:
    definitions, run = Definitions(snapshot), stored_run(snapshot, run_id)
    backfills, gradings = snapshot.rows("grading/backfills"), snapshot.rows("grading/of_run", run_id=run_id)
    for rule in definitions.config().rules:
        for name in rule.judges:
            judge = definitions.named("judge", name).value
            spans = [*standing_spans(definitions, judge), *backfill_spans(definitions, judge, backfills)]
            own = [each for each in gradings if (each["judge"], each["mode"]) == (name, rule.mode)]
            spans = [span for span in spans if span.rule.name == rule.name]
            state, reason = _state(snapshot, run, rule, judge, spans, own)
            yield {"rule": rule.name, "judge": name, "state": state, "reason": reason}


def _state(
    snapshot: Snapshot, run: Row, rule: Rule, judge: Judge, spans: list[Span], gradings: list[Row]
) -> tuple[str, str]:
    found, last = find(snapshot, spans, run["run_id"]), gradings[-1] if gradings else None
    if len(found.taken):
        return "in progress", "A job or a provider's batch is working on it."
    if len(found.due):
        again = f" The last try failed: {last['error']}" if last and last["error"] else ""
        return "due", f"It is in the rule's sample, and the next `verdictlake grade` takes it.{again}"
    completed = [each for each in gradings if each["status"] == "completed"]
    is_sampled = bool(spans) and len(query_spans(snapshot, "grading/sampled", spans, run["run_id"])) > 0
    if own := [
        each for each in completed if is_sampled or (each["rule"] == rule.name and not each["is_picked"])
    ]:
        return "graded", f"It is in the rule's sample, and was graded on {own[-1]['finished_at']:%Y-%m-%d}."
    if is_sampled and last:
        return "failed", f"It failed {MOST_ATTEMPTS} times, and is left alone: {last['error']}"
    reason = _obstacle(snapshot, run, rule, judge, spans)
    if completed:
        how = (
            "someone picked it"
            if completed[-1]["is_picked"]
            else f'the rule "{completed[-1]["rule"]}" took it'
        )
        reason += f" The judge graded it all the same, because {how}."
    return "skipped", reason


def _obstacle(snapshot: Snapshot, run: Row, rule: Rule, judge: Judge, spans: list[Span]) -> str:
    if run["campaign_id"]:
        return "The run belongs to a campaign, and rules cover none of those."
    covering = [span.rule for span in spans if span.after < run["sequence"] <= span.through]
    then, selections = covering[0] if covering else rule, Selections()
    conditions = selections.conditions(then)
    tests = ", ".join(sql for sql, _ in conditions)
    query = f"select [{tests}] as held from current_runs where run_id = $run_id"
    held = snapshot.sql(query, run_id=run["run_id"], **selections.values)["held"][0].as_py()
    edit = "" if then == rule else " That is by the rule as it stood when the run was ingested."
    if unmet := [words for (_, words), holds in zip(conditions, held, strict=True) if not holds]:
        return unmet[0] + edit
    if rule.paused:
        return "The rule is paused."
    if rule.trigger == "manual":
        return "The rule is manual: it grades only what `verdictlake grade --run` asks for."
    if rule.mode == "pair" and run["paired_row_id"] is None:
        if run["arm"] == PRODUCTION:
            return "The rule grades pairs, and a pair's grading belongs to its candidate run."
        return "The rule grades pairs, and no completed production run of this agent has the run's pair_id."
    if not len(query_spans(snapshot, "grading/sampled", [Span(then, judge, "")], run["run_id"])):
        return f"The run is not in the rule's sample of {then.sample_percent:g}%.{edit}"
    return "The run came before the rule, or while it was paused. `verdictlake grade --since all` takes it."
