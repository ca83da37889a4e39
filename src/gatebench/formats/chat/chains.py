"""OpenAI Responses requests that hold only what is new, and name the response or conversation that they follow."""

from collections.abc import Iterator
from dataclasses import replace

from gatebench.formats.chat.conversations import Exchange, reading_of
from gatebench.formats.core.builder import Reading
from gatebench.formats.core.records import FAULTS, Damage, Record
from gatebench.formats.core.spool import Spool


def may_chain(exchange: Exchange) -> bool:
    return any(_links(exchange)[1:]) or bool(_links(exchange)[0] and "output" in exchange.response)


def _links(exchange: Exchange) -> tuple[str, str, str]:
    """The ids of its response, of the response before it, and of its conversation."""
    found = exchange.response | exchange.request
    conversation = found.get("conversation")
    named = conversation.get("id") if isinstance(conversation, dict) else conversation
    ids = (
        exchange.response.get("id", found.get("id")),
        found.get("previous_response_id"),
        named if isinstance(named, str) else None,
    )
    return str(ids[0] or ""), str(ids[1] or ""), str(ids[2] or "")


def read(records: Spool[Record]) -> Iterator[tuple[Record, Reading] | Damage]:
    """A trace for each request that no other follows. The value of each record is its `Exchange`."""
    links = [_links(record.value) for record in records]
    places = {own: at for at, (own, _, _) in enumerate(links) if own}
    before: dict[int, int] = {}
    latest: dict[str, int] = {}
    for at, (_, previous, conversation) in enumerate(links):
        if (earlier := places.get(previous, latest.get(conversation))) is not None:
            before[at] = earlier
        if conversation:
            latest[conversation] = at
    followed, seen = set(before.values()), set[int]()
    for end in range(len(links)):
        if end in followed:
            continue
        chain, at = {end: None}, end
        while (at := before.get(at, end)) not in chain:
            chain[at] = None
        seen.update(chain)
        try:
            reading = reading_of([records[at].value for at in reversed(chain)])
            yield records[end], replace(reading, grows=len(chain) == 1)
        except FAULTS as error:
            yield records[end].damaged(error)
    for at in sorted(followed - seen):
        yield records[at].damaged(ValueError("its previous_response_id leads round in a circle"))
