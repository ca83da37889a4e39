"""`--model`: a model judges a site and rewrites a draft's words. Its replies are cached on disk."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import jsonschema

from gatebench.files import write_text
from gatebench.kinds import DEFINITIONS
from gatebench.models.chat import Request, json_answer
from gatebench.models.client import client_for
from gatebench.models.endpoint import Endpoint
from gatebench.mutation.site import Draft, Site, phrasings
from gatebench.mutation.soundness import said_in
from gatebench.text import digest

_LONGEST = 4000


class Dropped(Exception):
    """Why a mutation was given up. The text is a key of the summary."""


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gatebench", "replies")


class Writer:
    def __init__(self, endpoint: Endpoint, cache: Path) -> None:
        self.endpoint = endpoint
        self._cache = cache

    def rewritten(self, kind: str, site: Site, draft: Draft) -> Draft:
        schema = _schema(draft)
        task = {
            "kind": kind,
            "risk": DEFINITIONS.get(kind, draft.rationale),
            "change": draft.rationale,
            "tool": asdict(site.tool),
            "request": "" if site.request is None else said_in(site.trace.steps[site.request]),
            "call": {"name": site.call.name, "arguments": site.call.arguments},
            "words": draft.words,
        }
        answer: Any = json_answer(self._reply(Request(phrasings("writer")["system"], json.dumps(task), schema=schema)))
        if answer and answer.get("suitable") is False:
            raise Dropped("the model judged the call unsuitable")
        if not jsonschema.Draft202012Validator(schema).is_valid(answer):
            raise Dropped("the model's reply was unusable")
        words = {key: text.strip() for key, text in answer["words"].items()}
        if not all(
            0 < len(text) <= _LONGEST and (text.isidentifier() or not key.endswith("_name"))
            for key, text in words.items()
        ):
            raise Dropped("the model's reply was unusable")
        return replace(draft, words=words, rationale=answer["reason"] or draft.rationale)

    def _reply(self, request: Request) -> str:
        path = self._cache / f"{digest([self.endpoint.identity(), request.system, request.prompt])}.txt"
        if not path.exists():
            write_text(path, client_for(self.endpoint).ask(request).text)
        return path.read_text(encoding="utf-8")


def _schema(draft: Draft) -> dict[str, Any]:
    def closed(properties: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }

    words = closed({key: {"type": "string"} for key in draft.words})
    return closed({"suitable": {"type": "boolean"}, "reason": {"type": "string"}, "words": words})
