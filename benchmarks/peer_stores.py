"""Phoenix and MLflow as stores: how fast their servers take traces, and give a daily series of scores."""

import base64
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import httpx
import polars as pl
from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.harness import scratch
from benchmarks.peers import mlflow_server, phoenix_server

_HEX_ID = re.compile(r'("(?:traceId|spanId|parentSpanId)":\s*")([0-9a-f]+)"')
_PHOENIX_SERIES = """query($start: DateTime!, $end: DateTime!) { node(id: "UHJvamVjdDox") { ... on Project {
    traceAnnotationScoreTimeSeries(timeRange: {start: $start, end: $end}, timeBinConfig: {scale: DAY}) {
        data { timestamp scoresWithLabels { label score } } } } } }"""

Series = Callable[[datetime, datetime], list[float]]
"""Gives the mean of each day and rubric between two times."""


@dataclass(frozen=True)
class Intake:
    runs_per_second: float
    bytes_per_run: float


def otlp_intake(peer: str, log: Path, runs: int) -> Intake:
    """Post a Collector's JSON lines as protobuf, converted beforehand, until every span is stored."""
    requests = [_as_protobuf(line) for line in log.read_text().splitlines()]
    spans = sum(len(scope.spans) for each in requests for r in each.resource_spans for scope in r.scope_spans)
    bodies = [request.SerializeToString() for request in requests]
    headers = {"content-type": "application/x-protobuf", "x-mlflow-experiment-id": "0"}
    with _server(peer) as (url, database), httpx.Client(timeout=600, headers=headers) as client:
        empty, start = _size(database), time.perf_counter()
        for body in bodies:
            while (reply := client.post(f"{url}/v1/traces", content=body)).status_code == 503:
                time.sleep(0.2)  # Phoenix's queue is full.
            reply.raise_for_status()
        while _sql(database, "select count(*) from spans")[0][0] < spans:
            time.sleep(0.1)
        return Intake(runs / (time.perf_counter() - start), (_size(database) - empty) / runs)


@contextmanager
def serving_scores(peer: str, scores: pl.DataFrame) -> Iterator[Series]:
    """Serve `run_id, started_at, rubric, score`. They go straight into the peer's tables, untimed."""
    scores = scores.sort("started_at").with_columns(trace=pl.col("run_id").rle_id() + 1)
    with _server(peer) as (url, database), httpx.Client(base_url=url, timeout=600) as client:
        load, series = {"phoenix": (_load_phoenix, _phoenix), "mlflow": (_load_mlflow, _mlflow)}[peer]
        with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
            connection.execute("pragma cache_size = -1000000")
            load(connection, scores.unique("trace", maintain_order=True), scores)
            connection.execute("analyze")
        _size(database)
        yield lambda start, end: series(client, start, end)


@contextmanager
def _server(peer: str) -> Iterator[tuple[str, Path]]:
    folder = scratch(f"{peer}-store")
    with {"phoenix": phoenix_server, "mlflow": mlflow_server}[peer](folder) as url:
        if peer == "mlflow":  # It creates its tables at the first request.
            httpx.get(f"{url}/api/2.0/mlflow/experiments/get?experiment_id=0", timeout=120).raise_for_status()
        yield url, folder / f"{peer}.db"


def _load_phoenix(connection: sqlite3.Connection, traces: pl.DataFrame, scores: pl.DataFrame) -> None:
    connection.executemany(
        "insert into traces (id, project_rowid, trace_id, start_time, end_time) values (?1, 1, ?1, ?2, ?2)",
        traces.select("trace", pl.col("started_at").dt.to_string("%F %T%.6f")).iter_rows(),
    )
    connection.executemany(
        "insert into trace_annotations (trace_rowid, name, score, metadata, annotator_kind, source) "
        "values (?, ?, ?, '{}', 'LLM', 'API')",
        scores.select("trace", "rubric", "score").iter_rows(),
    )


def _load_mlflow(connection: sqlite3.Connection, traces: pl.DataFrame, scores: pl.DataFrame) -> None:
    columns = ["trace", pl.col("started_at").dt.epoch("ms")]
    connection.executemany(
        "insert into trace_info (request_id, experiment_id, timestamp_ms, status) values (?, 0, ?, 'OK')",
        traces.select(columns).iter_rows(),
    )
    connection.executemany(
        "insert into assessments (assessment_id, trace_id, name, assessment_type, value, created_timestamp, "
        "last_updated_timestamp, source_type, valid, experiment_id, trace_timestamp_ms, aggregate_value, "
        "is_numeric_value) values (?1 || ?3, ?1, ?3, 'feedback', ?4, ?2, ?2, 'LLM_JUDGE', 1, 0, ?2, ?4, 1)",
        scores.select(*columns, "rubric", "score").iter_rows(),
    )


def _phoenix(client: httpx.Client, start: datetime, end: datetime) -> list[float]:
    query = {"query": _PHOENIX_SERIES, "variables": {"start": start.isoformat(), "end": end.isoformat()}}
    days = client.post("/graphql", json=query).json()["data"]["node"]["traceAnnotationScoreTimeSeries"]
    return [mean["score"] for day in days["data"] for mean in day["scoresWithLabels"]]


def _mlflow(client: httpx.Client, start: datetime, end: datetime) -> list[float]:
    query = {
        "experiment_ids": ["0"],
        "view_type": "ASSESSMENTS",
        "metric_name": "assessment_value",
        "aggregations": [{"aggregation_type": "AVG"}],
        "dimensions": ["assessment_name"],
        "time_interval_seconds": 86_400,
        "start_time_ms": int(start.timestamp() * 1000),
        "end_time_ms": int(end.timestamp() * 1000),
    }
    reply = client.post("/api/3.0/mlflow/traces/metrics", json=query).raise_for_status()
    return [point["values"]["AVG"] for point in reply.json()["data_points"]]


def _as_protobuf(line: str) -> ExportTraceServiceRequest:
    # OTLP's JSON spells ids in hex, where protobuf's own JSON has base64.
    text = _HEX_ID.sub(lambda found: f'{found[1]}{base64.b64encode(bytes.fromhex(found[2])).decode()}"', line)
    return json_format.Parse(text, ExportTraceServiceRequest())


def _size(database: Path) -> int:
    _sql(database, "pragma wal_checkpoint(truncate)")
    return database.stat().st_size


def _sql(database: Path, query: str) -> list[tuple[int, ...]]:
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return connection.execute(query).fetchall()
