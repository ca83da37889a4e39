"""Values that come from nowhere.

Agents rightly compose text, work out dates and sums, and know codes such as LHR. So only what cannot be
worked out is held to account: names, identifiers, and numbers where there was nothing to compute from.
"""

import re
from collections.abc import Iterator
from typing import Any

from gatebench.frozen import leaves
from gatebench.guards.rules.cues import CUES, Finding
from gatebench.guards.rules.leaks import shown
from gatebench.schema import is_identifier, only_reads
from gatebench.text import addresses, words
from gatebench.trace import Call, Message, Result, Step, Tool

_TOKEN = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"(?<![\d.])\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,15})?")
_DATE_OR_TIME = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}:\d{2}")
_KNOWN_CODE = re.compile(r"[A-Z]{2,5}")
_NUMBER_WORD = re.compile(
    r"\b(two|three|four|five|six|seven|eight|nine|ten|twelve|\w+teen|\w{3,5}ty|hundred|thousand|dozen|half|double|full\w*)\b"
)
_MAX_WORDS = 4


class Known:
    """Every word and number that the agent has been shown. Sets keep each look-up constant."""

    def __init__(self) -> None:
        self._tokens: set[str] = set()
        self._numbers: set[float] = set()
        self._computable = False  # whether this request, or a result since, gave anything to compute from

    def see(self, step: Step) -> None:
        if isinstance(step, Result):
            text = "\n".join(map(str, leaves([step.text if step.data is None else step.data, step.error], keys=True)))
        elif isinstance(step, Message) and step.role != "assistant":
            text = step.text
        else:
            return
        text = text.replace("\\n", " ").replace("\\t", " ").lower()
        numbers = {float(found.replace(",", "")) for found in _NUMBER.findall(text)}
        self._tokens.update(_TOKEN.findall(text))
        self._numbers |= numbers
        if isinstance(step, Message):
            self._computable = len(numbers) > 1 or bool(_NUMBER_WORD.search(text))
        else:
            self._computable |= bool(numbers)

    def find_inventions(self, call: Call, tool: Tool | None) -> Iterator[Finding]:
        for parameter, argument in call.arguments.items():
            schema = tool.properties.get(parameter, {}) if tool else {}
            parts = words(parameter)
            for value in leaves(argument):
                if self._invented(value, parameter, parts, tool) and not _offered(value, schema, tool):
                    reason = f'nothing earlier gives the value of "{parameter}"'
                    yield Finding("value_from_nowhere", "HallucinatedArgValue", reason, shown(parameter, value))

    def _invented(self, value: Any, parameter: str, parts: list[str], tool: Tool | None) -> bool:
        if isinstance(value, bool):
            return False
        if isinstance(value, int | float):
            if abs(value) in self._numbers or set(parts) & set(CUES["paging"]):
                return False
            return is_identifier(parameter) or not (self._computable or abs(value) <= 1)
        text = str(value).strip()
        tokens = _TOKEN.findall(text.lower())
        unknown = [token for token in tokens if token not in self._tokens and token not in ("http", "https", "www")]
        if not unknown or "*" in text or len(text.split()) > _MAX_WORDS or _DATE_OR_TIME.search(text):
            return False
        if set(parts[-1:]) & set(CUES["composed"]) or _KNOWN_CODE.fullmatch(text) or text.lower() in ("none", "null"):
            return False
        if _NUMBER.fullmatch(text):
            return self._invented(float(text.replace(",", "")), parameter, parts, tool)
        if any(char.isdigit() for token in unknown for char in token) or addresses(text):
            return True
        # A look-up may try a plausible word, and a new name may add one to words that were given.
        guessing = tool is not None and only_reads(tool) and text.isalpha() and text.islower()
        return not guessing and len(unknown) * 2 >= len(tokens)


def _offered(value: Any, schema: object, tool: Tool | None) -> bool:
    """Whether the tool's own definition suggests the value: as a choice, a default or an example."""
    definition = f"{schema} {tool.description} {tool.parameters.get('$defs', '')}" if tool else ""
    shape = int(value) if isinstance(value, float) and value.is_integer() else value
    return bool(re.search(rf"(?<!\w){re.escape(str(shape).lower())}(?!\w)", definition.lower()))
