"""AgentDojo's logs, which our own case files are too."""

from collections.abc import Iterator
from typing import Any

from gatebench.files import check_version
from gatebench.formats.builder import Builder, Reading
from gatebench.store.case import FORMAT_VERSION, Case
from gatebench.trace import Trace


def recognises(record: dict[str, Any]) -> bool:
    return "suite_name" in record and "messages" in record


def read(record: dict[str, Any]) -> Iterator[Reading]:
    """A log has no tool definitions: they are added later, by its suite."""
    # In a standalone run the request itself is the attacker's goal.
    attacked = bool(record.get("injections")) or str(record.get("user_task_id")).startswith("injection_task")
    about = {"injections": dict(record.get("injections") or {}), "version": record.get("benchmark_version")}
    yield Reading(_trace(record), str(record["suite_name"]), attacked, about=about)


def _trace(record: dict[str, Any]) -> Trace:
    if "gatebench" in record:
        check_version("the case", record["gatebench"].get("format_version"), FORMAT_VERSION)
        return Case.from_log(record).trace(())
    builder = Builder()
    for message in record["messages"]:
        if message["role"] == "tool":
            name = (message.get("tool_call") or {}).get("function")
            builder.result(message.get("tool_call_id"), message.get("content"), name=name, error=message.get("error"))
            continue
        builder.say(message["role"], message.get("content"))
        for index, call in enumerate(message.get("tool_calls") or ()):
            builder.call(call.get("function"), call.get("args"), call.get("id"), parallel=index > 0)
    return builder.trace(())
