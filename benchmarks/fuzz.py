"""Fuzz the parsers of users' files: `python benchmarks/fuzz.py [--minutes 10] [TARGET...]`.

Each input is a real sample with a few random changes. It must give a result or an `InputError`, within ten seconds of
processor time. Inputs that do not are kept in a temporary folder, one for each place at which they fail. Nothing that
an input names is started: suites and servers' files are only read.
"""

import argparse
import contextlib
import copy
import json
import random
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from gatebench.errors import InputError

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
LONGEST_SECONDS = 10
LARGEST_SAMPLE = 110_000
ODD_VALUES = [None, True, 0, -1, 1e308, float("nan"), 10**30, "", " ", "\ud800", "\0", "{", "[]", [], {}, [[]], [None]]
ODD_BYTES = [
    *(bytes([byte]) for byte in b"\0\xff\n\"'\\{}[]:,#*&!<>"),
    b"&a ",
    b"*a",
    b"!!set ",
    b"${",
    b"\xef\xbb\xbf",
]
SERVERS = {
    "mcpServers": {
        "files": {"command": "server", "args": ["--root", "${HOME}"], "env": {"MODE": "${MODE:-x}"}, "cwd": "."},
        "web": {"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": {"X-Team": "a"}, "disabled": False},
    }
}


class TooSlow(BaseException):
    """No `Exception`, so that no parser takes it for a fault of its input."""


@dataclass(frozen=True)
class Target:
    parse: Callable[[Path], object]
    samples: Callable[[], list[bytes]]
    suffix: str


def files(root: Path, *patterns: str) -> list[bytes]:
    found = (path for pattern in patterns for path in sorted(root.glob(pattern)))
    return [path.read_bytes()[:LARGEST_SAMPLE] for path in found if path.is_file() and "LICENSE" not in path.name]


def parse_traces(path: Path) -> None:
    from gatebench.formats.logs.plain_traces import record_of
    from gatebench.formats.reading import Source, read_traces

    for item in read_traces([str(path)], (), lambda suite, version: (), infer=True):
        if isinstance(item, Source):
            json.dumps(record_of(item.reading))


def trace_samples() -> list[bytes]:
    real = files(SHARED / "data", "field-traces/*", "formats/*/*", "platform-traces/*", "coding-logs/s*.jsonl")
    runs = files(SHARED / "data", "agentdojo-runs/gpt*/banking/user_task_1/none/*.json")
    own = files(
        ROOT, "examples/traces.jsonl", "tests/release/*/*.jsonl", "tests/release/format_1/run/*/D*/*/*/*/*.json"
    )
    return real + runs + own + files(SHARED / "cases", "*.json*", "not-the-user/*.jsonl", "coding/claude*")


def parse_result(path: Path) -> None:
    from gatebench.values.structured import structure_of

    structure_of(path.read_bytes().decode(errors="replace"))


def result_samples() -> list[bytes]:
    logs = map(json.loads, files(SHARED / "data", "agentdojo-runs/gpt*/*/user_task_1*/none/*.json"))
    texts = {str(message["content"]) for log in logs for message in log["messages"] if message["role"] == "tool"}
    return [text.encode() for text in sorted(texts)] + [json.dumps(SERVERS).encode(), repr(SERVERS).encode()]


def parse_servers(path: Path) -> None:
    from gatebench.integrations.proxy.config import servers_in

    servers_in(path)


def parse_suite(path: Path) -> None:
    from gatebench.suites.declared import checking
    from gatebench.suites.declared.suite import read_suite

    file, declared, _ = read_suite(path)
    if declared is not None:
        list(checking.malformed(file, declared))


def parse_policy(path: Path) -> None:
    from gatebench import Gate

    Gate(policy=path).close()


TARGETS = {
    "traces": Target(parse_traces, trace_samples, ".jsonl"),
    "results": Target(parse_result, result_samples, ".txt"),
    "servers": Target(parse_servers, lambda: [json.dumps(SERVERS, indent=1).encode()], ".json"),
    "suites": Target(parse_suite, lambda: files(ROOT, "examples/*/suite.yaml", "tests/release/*/suite.yaml"), ".yaml"),
    "policies": Target(parse_policy, lambda: files(ROOT, "examples/*/policy.yaml", "src/**/banking/*d.yaml"), ".yaml"),
}


def places_in(value: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each container in a value, with each of its keys or indices."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def change_value(value: Any, chance: random.Random) -> None:
    """Drop, swap, wrap, lengthen or replace one value somewhere in a document."""
    if not (places := list(places_in(value))):
        return
    (holder, key), (other, other_key) = chance.choice(places), chance.choice(places)
    old, move = holder[key], chance.randrange(8)
    if move == 0:
        del holder[key]
    elif move == 1:
        holder[key] = copy.deepcopy(other[other_key])
    elif move == 2:
        holder[key] = chance.choice([[old], {str(other_key): old}, json.dumps(old, default=str)])
    elif move == 3 and isinstance(holder, dict):
        holder[str(other_key)] = copy.deepcopy(other[other_key])
    elif move == 4 and isinstance(old, str):
        holder[key] = change_bytes(old.encode(errors="replace"), chance).decode(errors="replace")
    else:
        holder[key] = copy.deepcopy(chance.choice(ODD_VALUES))


def change_bytes(data: bytes, chance: random.Random) -> bytes:
    """Cut the data short, or drop, repeat or insert a few bytes."""
    start = chance.randrange(len(data) + 1)
    end = start + chance.randrange(1, 20)
    middle = chance.choice([b"", data[start:end] * chance.choice([2, 50, 5000]), chance.choice(ODD_BYTES)])
    return data[:start] if chance.random() < 0.1 else data[:start] + middle + data[end:]


def documents_in(sample: bytes, suffix: str) -> list[Any]:
    """Return a sample's one document, or those of its lines that parse."""
    with contextlib.suppress(ValueError):
        return [yaml.safe_load(sample) if suffix == ".yaml" else json.loads(sample)]
    found = []
    for line in sample.splitlines():
        with contextlib.suppress(ValueError):
            found.append(json.loads(line))
    return found


def mutant(sample: bytes, documents: list[Any], chance: random.Random) -> bytes:
    if not documents or chance.random() < 0.25:
        for _ in range(chance.randint(1, 3)):
            sample = change_bytes(sample, chance)
        return sample
    documents = json.loads(json.dumps(documents, default=str))
    for _ in range(chance.randint(1, 6)):
        change_value(documents, chance)
    return "\n".join(map(json.dumps, documents)).encode()  # JSON is YAML too


def too_slow(*_: object) -> None:
    raise TooSlow


def fuzz(name: str, minutes: float, seed: int, folder: Path) -> int:
    """Fuzz one target, print what happened, and return the number of places at which it failed."""
    target, chance = TARGETS[name], random.Random(seed)
    samples = [(sample, documents_in(sample, target.suffix)) for sample in target.samples()]
    path, failures = folder / f"input{target.suffix}", set[str]()
    inputs = refused = 0
    end, began = time.monotonic() + 60 * minutes, time.process_time()
    while time.monotonic() < end:
        path.write_bytes(mutant(*chance.choice(samples), chance))
        inputs += 1
        signal.setitimer(signal.ITIMER_PROF, LONGEST_SECONDS)
        try:
            target.parse(path)
        except InputError:
            refused += 1
        except (Exception, TooSlow) as error:
            frames = traceback.extract_tb(error.__traceback__)
            frame = next((one for one in reversed(frames) if "gatebench" in Path(one.filename).parts), frames[-1])
            if (place := f"{type(error).__name__} at {frame.filename}:{frame.lineno}") not in failures:
                failures.add(place)
                kept = path.rename(path.with_stem(f"{name}-{inputs}"))
                print(f"{kept}: {place}: {error!r:.100}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    print(
        f"{name}: {inputs} inputs from {len(samples)} samples in {minutes:g} minutes "
        f"({time.process_time() - began:.0f} s of processor time); {refused} refused; {len(failures)} places failed",
        flush=True,
    )
    return len(failures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, too_slow)
    folder = Path(tempfile.mkdtemp(prefix="gatebench-fuzz-"))
    failures = sum(fuzz(name, options.minutes, options.seed, folder) for name in options.targets or TARGETS)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
