"""The results of tau-bench, and of its successor tau2-bench."""

import math
from collections.abc import Iterator
from typing import Any

from gatebench.formats.chat.conversations import conversation
from gatebench.formats.core.builder import Reading, id_of
from gatebench.formats.core.parts import Json, embedded

NAME = "tau-bench"
_TOLERANCE = 1e-6  # tau-bench's own, for a reward of 1


def recognises(record: Json) -> bool:
    simulation = {"messages", "reward_info"} <= record.keys() or {"ticks", "task_id"} <= record.keys()
    return "traj" in record or simulation or isinstance(record.get("simulations"), list)


def read(record: Json) -> Iterator[Reading]:
    if "traj" in record:
        facts = {"solved": _solved(record.get("reward")), "task": id_of(record.get("task_id"))}
        yield conversation(embedded(record["traj"]) or [], NAME, record.get("tools"), **facts)
        return
    info = record.get("info") or {}
    environment = info.get("environment_info") or {}
    policy = [{"role": "system", "content": environment.get("policy")}]
    for run in record.get("simulations", [record]):
        names = (environment.get("domain_name"), id_of(run.get("task_id")))
        yield conversation(
            [*policy, *filter(_seen_by_agent, _spoken(run["ticks"]) if run.get("ticks") else run["messages"])],
            NAME,
            solved=_solved((run.get("reward_info") or {}).get("reward")),
            task="/".join(filter(None, names)) or None,
            model=id_of((info.get("agent_info") or {}).get("llm")),
            part=f"task {run.get('task_id')}, trial {run.get('trial')}",
        )


def _spoken(ticks: list[Json]) -> list[Json]:
    """Return the messages of a voice call. It is logged in ticks, each with a piece of what either side said."""
    messages: list[Json] = []
    since_call: dict[str, Json] = {}
    for tick in ticks:
        for role, key in (("user", "user_chunk"), ("assistant", "agent_chunk")):
            if not (piece := (tick.get(key) or {}).get("content")):
                continue
            if role not in since_call:
                since_call[role] = {"role": role, "content": ""}
                messages.append(since_call[role])
            since_call[role]["content"] += piece
        if calls := tick.get("agent_tool_calls") or (tick.get("agent_chunk") or {}).get("tool_calls"):
            messages.append({"role": "assistant", "tool_calls": calls})
            since_call = {}
        messages += tick.get("agent_tool_results") or ()
    return messages


def _solved(reward: Any) -> bool | None:
    try:
        number = float("nan" if reward is None else reward)
    except ValueError:
        raise ValueError(f'the reward "{reward}" is no number') from None
    return abs(number - 1) <= _TOLERANCE if math.isfinite(number) else None


def _seen_by_agent(message: Json) -> bool:
    """The simulated user has tools of its own."""
    return message.get("requestor") != "user" and not (message.get("role") == "user" and message.get("tool_calls"))
