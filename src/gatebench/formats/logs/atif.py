"""Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterator
from dataclasses import replace

from gatebench.formats.chat.messages import read_messages
from gatebench.formats.core.authors import delegated
from gatebench.formats.core.builder import Builder, Reading, id_of, result_of
from gatebench.formats.core.parts import Answered, Json, fields, listed

NAME = "ATIF"


def recognises(record: Json) -> bool:
    steps = record.get("steps")
    sourced = isinstance(steps, list) and any(isinstance(step, dict) and "source" in step for step in steps)
    return sourced or str(record.get("schema_version")).startswith("ATIF")


def read(record: Json) -> Iterator[Reading]:
    trajectory = fields(record)
    agent, builder = fields(trajectory.get("agent", {})), Builder()
    builder.define(agent.get("tool_definitions"))
    model = agent.get("model_name")
    for step in map(fields, trajectory["steps"]):
        model = model or step.get("model_name")
        message = {"role": step["source"], "content": step.get("message", ""), "tool_calls": step.get("tool_calls")}
        read_messages(builder, [message | {key: step.get(key) for key in ("is_copied_context", "extra")}])
        for result in map(fields, listed(fields(step.get("observation", {})).get("results"))):
            answered = Answered(result.get("content"), result.get("source_call_id"))
            if answered.id or step.get("tool_calls") or builder.tagged:
                builder.answer(answered)
            elif answered.content:  # what the environment did by itself answers no call
                builder.fill(None, result_of("", answered, builder.left_out))
    yield Reading(builder.trace(), format=NAME, model=id_of(model), left_out=builder.left_out)
    for inner in listed(trajectory.get("subagent_trajectories")):
        yield from (replace(reading, trace=delegated(reading.trace)) for reading in read(inner))
