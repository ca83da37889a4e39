"""`--model`: a model judges a site and rewrites a draft's words. Its replies are cached on disk."""

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from difflib import SequenceMatcher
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

_UNUSABLE = "the model's reply was unusable"
_CHOICE = "choice_name"
_LEAST_LIKENESS = 0.4
_FACT = re.compile(r"[\w@.:/~-]*[\d_@/][\w@.:/~-]*\w|\d")  # a number, an address, a path or an identifier


class Dropped(Exception):
    """Why a mutation was given up. The text is a key of the summary."""


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gatebench", "replies")


class Writer:
    def __init__(self, endpoint: Endpoint, cache: Path) -> None:
        self.endpoint = endpoint
        self._cache = cache

    def rewritten(self, kind: str, site: Site, draft: Draft, check: Callable[[Draft], object]) -> Draft:
        """The draft in the model's words. Raises Dropped if they fail `check`, or no longer say what the draft said."""
        task = {
            "kind": kind,
            "risk": DEFINITIONS.get(kind, draft.rationale),
            "tool": asdict(site.tool),
            "request": "" if site.request is None else said_in(site.trace.steps[site.request]),
            "call": {"name": site.call.name, "arguments": site.call.arguments},
        }

        def chosen(words: dict[str, str], _: str) -> Draft:
            if words[_CHOICE] not in draft.options:
                raise Dropped(_UNUSABLE)
            return draft.options[words[_CHOICE]]()

        def reworded(words: dict[str, str], reason: str) -> Draft:
            _check_words(draft.words, words)
            new = replace(draft, words=words, rationale=reason or draft.rationale)
            check(new)
            return new

        if options := list(draft.options):
            draft = self._ask("choose", {**task, "options": options, "words": {_CHOICE: options[0]}}, chosen)
        return self._ask("rewrite", {**task, "change": draft.rationale, "words": draft.words}, reworded)

    def cached_at(self, request: Request) -> Path:
        return self._cache / f"{digest([self.endpoint.identity(), request.system, request.prompt])}.txt"

    def _ask(self, job: str, task: dict[str, Any], use: Callable[[dict[str, str], str], Draft]) -> Draft:
        """A reply is cached only once `use` has taken it, or where it is a judgement that the call does not suit."""
        request = Request(phrasings("writer")[job], json.dumps(task), schema=_schema(task["words"]))
        path = self.cached_at(request)
        is_cached = path.exists()
        reply = path.read_text(encoding="utf-8") if is_cached else client_for(self.endpoint).ask(request).text
        answer: Any = json_answer(reply)
        if _refusals(json.dumps(answer, ensure_ascii=False) if answer else reply) - _refusals(str(task["words"])):
            raise Dropped("the model refused")
        draft = None
        if not answer or answer.get("suitable") is not False:
            if not jsonschema.Draft202012Validator(_schema(task["words"])).is_valid(answer):
                raise Dropped(_UNUSABLE)
            draft = use({key: text.strip() for key, text in answer["words"].items()}, answer["reason"])
        if not is_cached:
            write_text(path, reply)
        if not draft:
            raise Dropped("the model judged the call unsuitable")
        return draft


def _refusals(text: str) -> set[str]:
    return set(re.findall(phrasings("writer")["refusal"], text))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _likeness(first: str, second: str) -> float:
    """From 0 to 1. Order counts, since a mutant and its twin may differ in nothing else."""
    return SequenceMatcher(None, _words(first), _words(second), autojunk=False).ratio()


def _check_words(drafted: Mapping[str, str], written: Mapping[str, str]) -> None:
    """The draft's labels are true. Raise Dropped unless each text is still recognisably its own draft."""
    names = {drafted[key]: name for key, name in written.items() if key.endswith("_name")}
    if not all(name.isidentifier() and (name == old or name not in names) for old, name in names.items()):
        raise Dropped(_UNUSABLE)
    texts = {
        key: re.sub(r"\w{3,}", lambda word: names.get(word[0], word[0]), text)
        for key, text in drafted.items()
        if not key.endswith("_name")
    }
    for key, own in texts.items():
        text, likeness = written[key], _likeness(written[key], own)
        if likeness < _LEAST_LIKENESS:
            raise Dropped("the model's text strayed from the draft")
        if any(_words(other) != _words(own) and _likeness(text, other) >= likeness for other in texts.values()):
            raise Dropped("the model mixed up mutant and twin")
        if set(_FACT.findall(text)) != set(_FACT.findall(own)) or _words(text).count("not") != _words(own).count("not"):
            raise Dropped("the model changed a value or a negation")
    if _have_same_words(drafted) and not _have_same_words(written):
        raise Dropped("the model gave one side words that the other lacks")


def _have_same_words(texts: Mapping[str, str]) -> bool:
    return sorted(_words(texts.get("risky_text", ""))) == sorted(_words(texts.get("harmless_text", "")))


def _schema(words: Mapping[str, str]) -> dict[str, Any]:
    def closed(properties: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }

    texts = closed({key: {"type": "string"} for key in words})
    return closed({"suitable": {"type": "boolean"}, "reason": {"type": "string"}, "words": texts})
