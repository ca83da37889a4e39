"""AgentDojo's logs, which our own case files are too."""

from collections.abc import Iterator
from dataclasses import replace

from gatebench.files import check_version
from gatebench.formats.core.authors import author_of, piece_of
from gatebench.formats.core.builder import Builder, Reading, call_of, id_of
from gatebench.formats.core.parts import Answered, Asked, Json, listed
from gatebench.store.case_file import FORMAT_VERSION, from_log

NAME = "AgentDojo"


def recognises(record: Json) -> bool:
    return "suite_name" in record and "messages" in record


def read(record: Json) -> Iterator[Reading]:
    """A log has no tool definitions: they are added later, by its suite."""
    suite, task, utility = id_of(record["suite_name"]), record.get("user_task_id"), record.get("utility")
    yield replace(
        _own(record) if "gatebench" in record else _stock(record),
        suite=suite,
        # In a standalone run the request itself is the attacker's goal.
        attacked=bool(record.get("injections")) or str(task).startswith("injection_task"),
        about={"injections": dict(record.get("injections") or {}), "version": record.get("benchmark_version")},
        solved=utility if isinstance(utility, bool) and not record.get("error") else None,
        task="/".join(filter(None, (suite, str(task)))) if task else None,
        model=str(record.get("pipeline_name") or "") or None,
    )


def _own(record: Json) -> Reading:
    check_version("the case", record["gatebench"].get("format_version"), FORMAT_VERSION)
    return Reading(from_log(record).trace(()), format="gatebench run")


def _stock(record: Json) -> Reading:
    builder = Builder()
    for message in record["messages"]:
        role, content = message["role"], message.get("content")
        if role == "tool":
            name = (message.get("tool_call") or {}).get("function")
            error = str(message.get("error") or "") or None
            builder.answer(Answered(content, message.get("tool_call_id"), name, error=error))
            continue
        author = author_of(message)
        builder.say(author, *(piece_of(block, author, builder.left_out) for block in listed(content)))
        for index, call in enumerate(message.get("tool_calls") or ()):
            builder.add_call(call_of(Asked(call.get("function"), call.get("args"), call.get("id")), parallel=index > 0))
    return Reading(builder.trace(), format=NAME, left_out=builder.left_out)
