"""Claude Code's session logs, and the messages that its SDK and `--output-format stream-json` print."""

from collections.abc import Iterable, Iterator

from gatebench.formats.chat.messages import is_message, read_messages
from gatebench.formats.core.builder import Builder, Reading
from gatebench.formats.core.parts import Json, as_text, fields, first, shows_tool_use
from gatebench.formats.core.records import FAULTS, Damage, Record

NAME = "Claude Code"
_SESSIONLESS = ("leafUuid", "messageId", "parentUuid")
_SPOKEN = ("user", "assistant")
_ECHOES = ("progress", "stream_event")  # of what another line, or a subagent's own file, holds
_LANGCHAIN = ("human", "ai", "tool")


def group_of(record: Json) -> str | None:
    """A file is one group: some of its lines name no session."""
    if not isinstance(kind := record.get("type"), str) or "role" in record or kind in _LANGCHAIN:
        return None
    if kind in _SPOKEN:
        return "" if isinstance(record.get("message"), dict) else None
    marked = record.keys() & {"sessionId", *_SESSIONLESS} or {"session_id", "subtype"} <= record.keys()
    return "" if marked or {"session_id", "uuid"} <= record.keys() else None


def read(records: Iterable[Record]) -> Iterator[tuple[Record, Reading] | Damage]:
    """A trace for each session, and one for each subagent."""
    threads: dict[tuple[str, str], tuple[Record, Builder]] = {}
    models: dict[tuple[str, str], str] = {}
    chains: dict[str, str] = {}
    others = 0
    for record in records:
        try:
            line = fields(record.value)
            message = _message(line)
            own = str(line.get("uuid"))
            repeated = "uuid" in line and own in chains
            # Older logs tell subagents apart only by the line that each started from.
            chains[own] = chains.get(str(line.get("parent_uuid")), own) if "parent_uuid" in line else own
            if not message or repeated:
                others += 1
                continue
            agent = first(line, "agent_id", "parent_tool_use_id") or (chains[own] if line.get("is_sidechain") else "")
            key = str(line.get("session_id")), str(agent)
            read_messages(threads.setdefault(key, (record, Builder()))[1], [message])
            if (model := message.get("model")) and model != "<synthetic>":
                models[key] = str(model)
        except FAULTS as error:
            yield record.damaged(error)
    for key, (record, builder) in threads.items():
        if builder.slots:
            builder.left_out["log lines that hold no message"], others = others, 0
            yield record, Reading(builder.trace(), format=NAME, model=models.get(key), left_out=+builder.left_out)


def _message(line: Json) -> Json | None:
    if line["type"] in _SPOKEN or is_message(line.get("message")):
        return {"role": line["type"], **fields(line["message"])}
    if line["type"] == "attachment":  # a file or a hook's output, which the model is shown
        return {"role": "system", "content": as_text(line["attachment"])}
    if line["type"] not in _ECHOES and shows_tool_use(line):
        raise ValueError(f'a line of the type "{line["type"]}" holds tool use in no known form')
    return None
