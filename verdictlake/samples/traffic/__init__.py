"""Synthetic run logs: several agents' traffic, with quiet days, a candidate arm and one regression."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from random import Random
from typing import Any

import msgspec

from pipelines.run import Run, Step, as_text
from verdictlake.samples.traffic.agents import AGENTS, Agent, Habits, Work

REGRESSION_AGE = 12
"""Days ago, billing got a version that misquotes amounts."""

_CANDIDATE_AGE = 21
_USD_PER_TOKEN = {"sample-large": 3e-6, "sample-small": 4e-7}


def sample_runs(days: int = 90, runs_per_day: int = 120, end: date | None = None) -> Iterator[dict[str, Any]]:
    """Give runs in the product's own format. The story is told up to `end`, and goes on to the present."""
    now = datetime.now(UTC)
    end = end or now.date()
    for age in reversed(range((end - now.date()).days, days)):
        day = end - timedelta(days=age)
        runs = [run for agent in AGENTS for run in _day_of(agent, day, age, runs_per_day)]
        for run in sorted(runs, key=lambda run: run.started_at or now):
            if run.started_at and run.started_at <= now:
                yield msgspec.to_builtins(run)


def _day_of(agent: Agent, day: date, age: int, runs_per_day: int) -> Iterator[Run]:
    is_weekend = day.weekday() >= 5
    if age in {23, 24, 58} or (is_weekend and agent.rests_at_weekends):
        return
    rng = Random(f"{agent.name} {age}")
    volume = runs_per_day * agent.share * rng.uniform(0.75, 1.25) * (0.55 if is_weekend else 1)
    version, habits = _release(agent, age)
    for number in range(round(volume)):
        start = datetime.combine(day, time(), UTC) + timedelta(seconds=int(rng.triangular(0, 86_399, 50_000)))
        run_id, seed = f"{agent.name}-{day:%y%m%d}-{number + 1:03}", rng.random()
        run = _run(agent, seed, start, habits, "sample-large")
        run.run_id, run.version = run_id, version
        if agent.name == "order-tracking" and age < _CANDIDATE_AGE and rng.random() < 0.5:
            careless = replace(habits, omits_a_fact=0.25, skips_a_tool=0.15)
            twin = _run(agent, seed, start, careless, "sample-small")
            twin.run_id, twin.version, twin.arm = f"{run_id}-b", version, "cheaper-model"
            twin.pair_id = run.pair_id = run_id
            yield twin
        yield run


def _release(agent: Agent, age: int) -> tuple[str, Habits]:
    if agent.name != "billing":
        return f"v{len(agent.name) - age // 35}", agent.habits
    if age <= REGRESSION_AGE:
        return "v13", replace(agent.habits, misquotes=0.45)
    return "v12" if age < 50 else "v11", agent.habits


def _run(agent: Agent, seed: float, start: datetime, habits: Habits, model: str) -> Run:
    # Facts and mistakes are drawn apart, so that both arms of a pair get the same request.
    facts, luck = Random(seed), Random(f"{seed} {model}")
    work = Work(facts, luck, start.date(), habits)
    question, answer = facts.choice(agent.tasks)(work)
    thinking = round(luck.lognormvariate(7.3 if model == "sample-large" else 6.6, 0.4))
    steps = [*work.steps, Step("llm", output=answer, duration_ms=thinking, model=model)]
    read, written = 600 + len(as_text(work.steps)) // 3, 40 + len(answer) // 3
    context = {
        "synthetic": True,
        "tier": facts.choice(("free", "free", "pro", "enterprise")),
        "channel": facts.choice(("chat", "chat", "email", "app")),
        "region": facts.choice(("americas", "europe", "asia-pacific")),
    }
    run = Run(
        agent=agent.name,
        started_at=start,
        duration_ms=sum(step.duration_ms or 0 for step in steps),
        input=question,
        output=answer,
        model=model,
        session_id=work.reference("S"),
        input_tokens=read,
        output_tokens=written,
        cost_usd=round((read + 5 * written) * _USD_PER_TOKEN[model], 6),
        context=context,
        expected=work.expected,
        steps=steps,
    )
    if luck.random() < 0.015:
        run.status, run.output, run.steps = "failed", None, work.steps
        run.error = "The model's provider is overloaded."
    return run
