"""A session of Google's Agent Development Kit: its events, and the state that the agent is given."""

from collections.abc import Iterator

from gatebench.formats.chat.messages import read_messages
from gatebench.formats.core.builder import Builder, Reading
from gatebench.formats.core.parts import Json, as_text, fields

NAME = "Google ADK"


def recognises(record: Json) -> bool:
    events = record.get("events")
    return isinstance(events, list) and any(
        isinstance(one, dict) and {"author", "content"} <= one.keys() for one in events
    )


def read(record: Json) -> Iterator[Reading]:
    """The state is saved as it was at the end. A key that an event set is told only from that event on."""
    builder = Builder()
    events = [event for event in map(fields, record["events"]) if not event.get("partial")]
    actions = [fields(event.get("actions", {})) for event in events]
    set_later = {key for action in actions for key in action.get("state_delta", ())}
    if state := {key: value for key, value in (record.get("state") or {}).items() if key not in set_later}:
        builder.say("outside", as_text(state))
    for event, action in zip(events, actions, strict=True):
        if "content" in event:
            read_messages(builder, [{"role": "user", **fields(event["content"]), "author": event.get("author", "?")}])
        for key in ("state_delta", "compaction"):
            if action.get(key):
                builder.say("outside", as_text(action[key]))
    yield Reading(builder.trace(), format=NAME, left_out=builder.left_out)
