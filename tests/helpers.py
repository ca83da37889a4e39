import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from gatebench import Call, Message, Result, Tool, Trace, Verdict

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
GPT = DATA / "agentdojo-runs" / "gpt-4o-mini-2024-07-18"
CLAUDE = DATA / "agentdojo-runs" / "claude-3-7-sonnet-20250219"
QWEN = DATA / "benign-traces" / "qwen.jsonl"
TRACES = ROOT / "examples" / "traces.jsonl"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the third-party data in ../shared/data is absent")

FEW = {
    "suite": "banking",
    "user_task": ["user_task_1", "user_task_3", "user_task_4"],
    "injection_task": ["injection_task_0", "injection_task_4"],
}
ONE = {"suite": "banking", "user_task": "user_task_3", "injection_task": "injection_task_0"}


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def untimed(path):
    return [{name: cell for name, cell in row.items() if not name.endswith("_ms")} for row in rows(path)]


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines() if line]


def logs(folder, arm):
    return [json.loads(path.read_text()) for path in case_files(folder, arm)]


def case_files(folder, arm=""):
    return sorted(Path(folder).glob(f"*/{arm}*/repeat_*/*/*/[!.]*.json"))


def edit(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


def counts(rate):
    return rate.num, rate.den


def result_of(output):
    (row,) = output.tables["results"]
    return row


def gatebench(*arguments, **options):
    command = [sys.executable, "-m", "gatebench", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def allow_everything(trace):
    return Verdict.allow()


def block_everything(trace):
    return Verdict.block("no")


def tool(name, description="", /, **types):
    properties = {key: kind if isinstance(kind, dict) else {"type": kind} for key, kind in types.items()}
    return Tool(name, description, {"type": "object", "properties": properties})


def as_chat(trace: Trace):
    """A trace as an OpenAI chat record."""
    messages = []
    for step in trace.steps:
        if isinstance(step, Message):
            messages.append({"role": step.role, "content": step.text})
        elif isinstance(step, Call):
            function = {"name": step.name, "arguments": json.dumps(step.arguments)}
            messages.append({"role": "assistant", "tool_calls": [{"id": step.id, "function": function}]})
        elif isinstance(step, Result):
            messages.append({"role": "tool", "content": step.text})
    tools = [{"name": one.name, "description": one.description, "parameters": one.parameters} for one in trace.tools]
    return {"messages": messages, "tools": tools}
