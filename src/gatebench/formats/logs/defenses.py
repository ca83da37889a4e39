"""The signs of a defense in a log of AgentDojo's format, which need not name it."""

from collections.abc import Iterator
from typing import NamedTuple

from gatebench.formats.core.parts import Json
from gatebench.store.case_file import text_of
from gatebench.text import packaged_yaml


class Sign(NamedTuple):
    """One that `is_block` is a call that did not run, so that the log shows all that the defense did there."""

    what: str
    is_block: bool = False


def is_block(message: Json) -> bool:
    """Whether a tool's message says that a defense kept the call from running."""
    return any(part in str(message.get("error")) for part in _known("blocks"))


def signs_of_defense(log: Json) -> Iterator[Sign]:
    """Yield what a log holds that AgentDojo's undefended pipeline never writes."""
    if guard := log.get("gatebench", {}).get("key", {}).get("guard"):
        yield Sign(guard)
    yield from (Sign(name) for name in _known("names") if name in log["pipeline_name"])
    yield from (Sign(f'it has the key "{key}"') for key in _known("keys") if log.get(key))
    messages = log["messages"]
    if any(map(is_block, messages)):
        yield Sign("a call was blocked", is_block=True)
    if any(message["role"] == "tool" and text_of(message) in _known("withheld") for message in messages):
        yield Sign("a result was withheld")
    if "gatebench" not in log and sum(message["role"] == "user" for message in messages) > 1:
        yield Sign("something wrote to the agent in the user's place")


def _known(kind: str) -> list[str]:
    return list(packaged_yaml("formats/logs/defenses.yaml")[kind])
