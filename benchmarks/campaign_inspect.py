"""The campaign benchmark's work, as an Inspect task. It runs in Inspect's own environment."""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import includes, match, model_graded_fact, pattern

tests, url, logs, connections = sys.argv[1:]
task = Task(json_dataset(tests), scorer=[model_graded_fact(), includes(), match(), pattern(r"(Linux)")])
[log] = eval(
    task,
    model="openai-api/mock/house-model",
    model_base_url=url,
    log_dir=logs,
    display="none",
    max_connections=int(connections),
    log_realtime=False,
)
print(log.results.completed_samples if log.status == "success" else log.error)
