"""Has one peer grade runs against the mock. It runs in that peer's environment, so it imports no verdictlake.

Each line of stdin asks for one trial, and is answered with the seconds that the grading alone took.
"""

import asyncio
import json
import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

Runs = list[dict[str, str]]
"""Each has `input`, `steps` and `output`, as text."""
Job = Callable[[], int]
"""Grades, and gives the number of scores."""

MODEL = "house-judge"


def phoenix(url: str, runs: Runs, criteria: dict[str, str], concurrency: int | None) -> Job:
    evals, frame = import_module("phoenix.evals"), import_module("pandas").DataFrame(runs)
    # By default it starts at five calls a second, whatever the concurrency.
    rate = 10_000 if concurrency else None
    llm = evals.LLM(provider="openai", model=MODEL, base_url=url, initial_per_second_request_rate=rate)
    template = "\nQuestion: {input}\nSteps: {steps}\nAnswer: {output}"
    judges = [
        evals.create_classifier(
            name=name, prompt_template=description + template, llm=llm, choices={"yes": 1, "no": 0}
        )
        for name, description in criteria.items()
    ]
    options = {"concurrency": concurrency} if concurrency else {}

    def job() -> int:
        scored = asyncio.run(
            evals.async_evaluate_dataframe(dataframe=frame, evaluators=judges, hide_tqdm_bar=True, **options)
        )
        return sum(int(scored[f"{name}_score"].notna().sum()) for name in criteria)

    return job


def deepeval(url: str, runs: Runs, criteria: dict[str, str], concurrency: int | None) -> Job:
    package, cases = import_module("deepeval"), import_module("deepeval.test_case")
    configs = import_module("deepeval.evaluate.configs")
    model = import_module("deepeval.models").GPTModel(
        MODEL, base_url=url, cost_per_input_token=0, cost_per_output_token=0
    )
    shown = [cases.LLMTestCaseParams(name) for name in ("input", "context", "actual_output")]
    # Given its steps, G-Eval makes no call to write them.
    judges = [
        import_module("deepeval.metrics").GEval(name, shown, evaluation_steps=[description], model=model)
        for name, description in criteria.items()
    ]
    tests = [
        cases.LLMTestCase(input=run["input"], actual_output=run["output"], context=[run["steps"]])
        for run in runs
    ]
    options = {
        "display_config": configs.DisplayConfig(show_indicator=False, print_results=False),
        "cache_config": configs.CacheConfig(write_cache=False),
    } | ({"async_config": configs.AsyncConfig(max_concurrent=concurrency)} if concurrency else {})

    def job() -> int:
        results = package.evaluate(tests, judges, **options).test_results
        return sum(metric.score is not None for result in results for metric in result.metrics_data)

    return job


def inspect(url: str, runs: Runs, criteria: dict[str, str], concurrency: int | None) -> Job:
    package, models = import_module("inspect_ai"), import_module("inspect_ai.model")
    os.environ.update(MOCK_API_KEY="not-needed", MOCK_BASE_URL=url)

    def replay() -> Any:
        async def solve(state: Any, _: Any) -> Any:
            state.output = models.ModelOutput.from_content(MODEL, state.metadata["output"])
            return state

        return solve

    sample = import_module("inspect_ai.dataset").Sample
    judge = import_module("inspect_ai.scorer").model_graded_qa
    task = package.Task(
        [sample(f"{run['input']}\n{run['steps']}", metadata={"output": run["output"]}) for run in runs],
        solver=import_module("inspect_ai.solver").solver(replay)(),
        scorer=[judge(template=_INSPECT_TEMPLATE.replace("{criterion}", each)) for each in criteria.values()],
    )
    options = {"max_connections": concurrency} if concurrency else {}

    def job() -> int:
        (log,) = package.eval(task, model=f"openai-api/mock/{MODEL}", display="none", **options)
        return sum(score.scored_samples for score in log.results.scores)

    return job


_INSPECT_TEMPLATE = "{criterion}\nTask: {question}\nAnswer: {answer}\n{instructions}"

if __name__ == "__main__":
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The peers print reports.
    for line in sys.stdin:
        trial = json.loads(line)
        prepared = {"phoenix": phoenix, "deepeval": deepeval, "inspect": inspect}[sys.argv[1]](**trial)
        start = time.perf_counter()
        assert prepared() == len(trial["runs"]) * len(trial["criteria"]), "Some runs got no score."
        print(time.perf_counter() - start, file=replies, flush=True)
