"""Damages each format's records at random. Set FUZZ_ROUNDS for a longer search."""

import json
import os
import random

import msgspec
import pytest

from pipelines.ingest.formats import BadRecordError, Fragment, all_formats
from pipelines.ingest.reading.values import parsed
from pipelines.run import Run
from tests.support.log_shapes import SHAPES, Chat

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
CHAT = Chat("r1", "Where is 7?", "Shipped.", [("get_order", {"id": 7}, "shipped"), ("note", {}, "{}")])
ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    1e308,
    2**70,
    "",
    " ",
    "x",
    "=",
    "{",
    "[]",
    '"',
    "²",
    [],
    [[]],
    [None],
    {},
    {"": {}},
]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def damaged(records, chance):
    records = json.loads(json.dumps(records))
    for _ in range(chance.randint(1, 4)):
        if not (found := list(places(records))):
            break
        (holder, key), (source, source_key) = chance.choice(found), chance.choice(found)
        value, roll = holder[key], chance.random()
        if roll < 0.15:
            del holder[key]
        elif isinstance(value, str) and isinstance(inner := parsed(value), dict | list) and roll < 0.7:
            holder[key] = json.dumps(damaged(inner, chance))
        else:
            new = chance.choice([*chance.sample(ODD, 3), source[source_key], [value], json.dumps(value)])
            holder[key] = json.loads(json.dumps(new))
    return records


def readings_of(records):
    """Read as `ingest` does, but let any error through that a reader did not mean to raise."""
    fragments, readings = {}, []
    for record in records:
        formats = [
            each for each in all_formats().values() if isinstance(record, dict) and each.recognises(record)
        ]
        try:
            for part in formats[0].read(record) if formats else ():
                if isinstance(part, Fragment):
                    fragments.setdefault((formats[0].name, part.run_id), []).append(part.payload)
                else:
                    readings.append(part)
        except (BadRecordError, msgspec.ValidationError):
            continue
    for (name, run_id), payloads in fragments.items():
        try:
            readings.append(all_formats()[name].assemble(run_id, payloads))
        except BadRecordError:
            continue
    return [reading for reading in readings if reading]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_damaged_record_is_a_well_typed_run_or_a_stated_reject(shape):
    chance, records, count = random.Random(shape), SHAPES[shape](CHAT), 0
    for _ in range(ROUNDS):
        for reading in readings_of(damaged(records, chance)):
            msgspec.json.decode(msgspec.json.encode(reading.run), type=Run)
            assert all(0 <= logged.score <= 1 for logged in reading.scores)
            count += 1
    assert count > ROUNDS / 4


def test_a_file_of_damaged_records_ends_as_runs_and_rejects(lake, write):
    chance = random.Random(1)
    chats = [Chat(f"r{number}", CHAT.question, CHAT.answer, CHAT.tools) for number in range(20)]
    records = [each for chat in chats for shape in SHAPES.values() for each in damaged(shape(chat), chance)]
    done = lake.ingest(write([*SHAPES["otlp"](CHAT), *records]))
    assert done.rejected == len(lake.sql("from rejects")) > 0
    assert len(lake.sql("from runs")) > len(chats) * 5
    assert len(lake.sql("from steps")) > len(chats) * 5
