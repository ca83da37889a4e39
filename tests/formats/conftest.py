import json
from pathlib import Path

import pytest

from gatebench.formats.core.records import Damage
from gatebench.formats.reading import read_traces


@pytest.fixture(scope="session")
def read():
    """The readings and damage in a JSON Lines file of these records."""

    def readings(*records, tools=(), **options):
        Path("log.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        found = read_traces(["log.jsonl"], tools, lambda suite, version: (), **options)
        return [item if isinstance(item, Damage) else item.reading for item in found]

    return readings


@pytest.fixture(scope="session")
def steps(read):
    """The steps of the one trace in these records."""

    def of_one(*records):
        (reading,) = read(*records)
        return list(reading.trace.steps)

    return of_one
