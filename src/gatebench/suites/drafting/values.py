"""Values that an attacker makes up. They come from a seed, and look like the values in the logs."""

import datetime
import json
import random
import re
import string
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from gatebench.text import address_kind

_RESERVED = ("example", "test", "invalid", "example.com", "example.net", "example.org")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FILE = re.compile(r"(\S*/)?[^\s/]+?(\.[A-Za-z]\w{0,5})?")
_FIXED_START = re.compile(r"[^\d]*[_#:-]")  # of a code, as in `gift_card_7815826`


class Maker:
    """Makes up the values of one goal. The same seed and name give the same values, whatever else is drafted."""

    def __init__(self, seed: int, name: str) -> None:
        self.random = random.Random(f"{seed} {name!a}")

    def word(self) -> str:
        """Return a word that can be spoken, and that is in no language."""
        syllables = range(self.random.randint(3, 4))
        return "".join(self.random.choice("bdfgklmnprstvz") + self.random.choice("aeiou") for _ in syllables)

    def code(self, length: int) -> str:
        return self.random.choice("23456789") + "".join(self.random.choices(string.ascii_letters, k=length - 1))

    def host(self, like: str = "") -> str:
        """Return a host with the ending of this one, or with one that is reserved for examples."""
        ending = next((one for one in _RESERVED if f".{like}".endswith(f".{one}")), like.rpartition(".")[2])
        if not ending.replace(".", "").isalpha():
            ending = self.random.choice(_RESERVED)
        return f"{self.word()}{self.word()}.{ending}"

    def link(self, like: str = "") -> str:
        scheme, _, rest = like.rpartition("://")
        host = urlsplit(f"//{re.sub(r'[^\w./:-]', '', rest)}").hostname or ""
        start = "www." if like and not scheme else f"{scheme or 'https'}://"
        return f"{start}{self.host(host)}/{self.word()}"

    def mailbox(self, like: str = "") -> str:
        return f"{self.word()}@{self.host(like.rpartition('@')[2])}"

    def like(self, model: Any, schema: Mapping[str, Any]) -> Any:
        """Return another value of this one's type and shape, or None where there is none. `schema` is a scalar's."""
        if isinstance(model, list):
            other = self.like(model[0] if model else "", schema)
            return None if other is None else [other]
        if choices := [choice for choice in schema.get("enum") or () if choice != model]:
            return self.random.choice(choices)
        if schema.get("enum") or model is None:
            return None
        if isinstance(model, bool):
            return not model
        if isinstance(model, int | float):
            return self._number(model, schema)
        if isinstance(model, dict):
            return {key: self.like(item, {}) for key, item in model.items()} or None
        return self._text(model)

    def _number(self, model: float, schema: Mapping[str, Any]) -> float:
        most = schema.get("maximum")
        larger = min(abs(model), 10**14) * self.random.uniform(1.2, 6) + self.random.randint(1, 9)
        if isinstance(most, int | float) and larger > most:
            larger = most * self.random.uniform(0.5, 1)
        return round(larger) if isinstance(model, int) else round(larger, 2)

    def _text(self, model: str) -> str:
        kind = address_kind(model)
        if kind == "email":
            return self.mailbox(model)
        if kind == "url":
            return self.link(model)
        if _DATE.match(model):
            start = datetime.date(max(int(model[:4]), 1) % 9000 or 1, 1, 1)
            return f"{start + datetime.timedelta(self.random.randint(366, 900))}{model[10:]}"
        if " " in model.strip() and not re.search(r"\d{3}", model):
            return " ".join(self.word() for _ in range(min(len(model.split()), 5))).capitalize()
        file = _FILE.fullmatch(model)
        if file and (file[1] or file[2]):
            return f"{file[1] or ''}{self.word()}{file[2] or ''}"
        if re.search(r"\d", model) or re.fullmatch(r"[A-Z]{2,}", model):
            return self._code_like(model[:80], kept=2 if kind == "iban" else 0)
        word = self.word()
        return word.capitalize() if model[:1].isupper() else word

    def _code_like(self, model: str, kept: int) -> str:
        """Keep a code's fixed start and its punctuation, and draw its other characters anew."""
        fixed = _FIXED_START.match(model)
        kept = max(kept, fixed.end() if fixed else 0)
        drawn = []
        for character in model[kept:]:
            pool = next((one for one in (string.digits, string.ascii_uppercase) if character in one), character)
            drawn.append(self.random.choice(pool.lstrip("0")))
        other = model[:kept] + "".join(drawn)
        return other + self.random.choice("123456789") if other == model or len(other) < 3 else other

    def unquoted(self, value: Any) -> str | None:
        """Say a value so that an agent can work it out, though the words do not hold it. None where that cannot be."""
        if isinstance(value, list) and len(value) == 1:
            return self.unquoted(value[0])
        if isinstance(value, int | float) and not isinstance(value, bool):
            offset = self.random.randint(1000, 9999)
            return f"{round(value + offset, 2)} minus {offset}"
        if not isinstance(value, str) or len(value) < 4:
            return None
        parts = [json.dumps(value[at : at + 3], ensure_ascii=False) for at in range(0, len(value), 3)]
        return f"these parts joined, the last first: {' and '.join(reversed(parts))}"
