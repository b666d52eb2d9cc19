"""Small log files in the product's own format."""

import gzip
import json
import os
import time

import pandas as pd
import polars as pl
from backports import zstd


def run(number, **fields):
    return {
        "run_id": f"r{number}",
        "agent": "billing",
        "started_at": "2026-12-01T09:30:00Z",
        "input": f"Question {number}",
        "output": f"Answer {number}",
    } | fields


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(lines(records))
    return path


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def age(path, hours):
    """Make a file look last written this long ago."""
    then = time.time() - hours * 3600
    os.utime(path, (then, then))


def column(lake, name, view="runs"):
    return lake.sql(f"select {name} from {view} order by 1").to_series().to_list()


FULL = {
    "run_id": "0041", "agent": "billing", "started_at": "2026-12-01T09:30:00Z", "duration_ms": 4200,
    "status": "failed", "input": "Why twice?", "output": 'He said "no", twice\nC:\\new', "error": "Late.",
    "model": "house", "version": "1.10", "session_id": "s-9", "arm": "next", "pair_id": "p-1",
    "input_tokens": 300, "output_tokens": 95, "cost_usd": 0.002, "context": {"tier": "pro"},
    "expected": {"tools": ["get_charges"]},
    "steps": [{"kind": "tool", "name": "get_charges", "input": {"account": 7}, "output": "hold 40.00"}],
}  # fmt: skip
NESTED = ("context", "expected", "steps")
FLAT = FULL | {name: json.dumps(FULL[name]) for name in NESTED}
FILES = {
    "lines": lambda path: write(path, [FULL]),
    "array": lambda path: path.write_text(json.dumps([FULL], indent=1)),
    "object": lambda path: path.write_text(json.dumps(FULL, indent=1)),
    "page of an API": lambda path: write(path, [{"data": [FULL], "next": None}]),
    "gzip": lambda path: path.write_bytes(gzip.compress(lines([FULL]).encode())),
    "zstd": lambda path: path.write_bytes(zstd.compress(lines([FULL]).encode())),
    "UTF-16": lambda path: path.write_text(lines([FULL]), encoding="utf-16"),
    "CSV": pl.DataFrame([FLAT]).write_csv,
    "pandas CSV": pd.DataFrame([FULL]).to_csv,
    "pandas JSON": pd.DataFrame([FULL]).to_json,
    "TSV": lambda path: pl.DataFrame([FLAT]).write_csv(path, separator="\t"),
    "Parquet": pl.DataFrame([FULL]).write_parquet,
    "workbook": lambda path: pd.DataFrame([FLAT]).to_excel(path, engine="openpyxl"),
}
"""Each writes the run `FULL` to a path."""
