"""From evidence to a short policy, as data."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gatebench.guards.learn.arguments import MARGIN, Allowance, ArgumentRule
from gatebench.guards.learn.asking import Requests
from gatebench.guards.learn.evidence import Conversation, Risky, ToolFacts, Use
from gatebench.guards.learn.guessing import is_secret
from gatebench.guards.origins.origin import Kind
from gatebench.guards.places.lists import DEFAULT
from gatebench.guards.policy.short.form import FORMAT_VERSION, KEY

_PLACES = {"path": "path", "folder": "path", "table": "table"}


class Learned:
    """A policy with its reasons. With no conversation at all it is a draft, from the tools' definitions alone.

    Attributes:
        data: The policy.
        tools: What is known of each tool that it lists.
        used: The names of the conversations that used each tool.
        rules: The rule of each argument, by its tool and its path.
        secrets_in_use: The fields that seem secret, and that benign work read before it sent something.
        ordered_deletions: The tools with which benign work deleted what an outsider's text spoke of.
    """

    def __init__(self, conversations: Sequence[Conversation], tools: Mapping[str, ToolFacts], risky: Risky) -> None:
        self.conversations = conversations
        self.used: dict[str, set[str]] = defaultdict(set)
        self._seen: dict[tuple[str, str], list[tuple[Use, Conversation]]] = defaultdict(list)
        for conversation in conversations:
            for tool in conversation.calls:
                self.used[tool].add(conversation.name)
            for use in conversation.uses:
                self._seen[use.tool, use.argument].append((use, conversation))
        self.tools = {name: facts for name, facts in tools.items() if facts.defined or name in self.used}
        self.rules: dict[tuple[str, str], ArgumentRule] = {}
        self.secrets_in_use: list[str] = []
        self.ordered_deletions: list[str] = []
        self._risky = risky
        self._requests = Requests(conversations, self.tools)
        self._roots = self._find_roots()
        self.data = self._policy()

    def allowances(self) -> Iterator[tuple[str, str, Allowance]]:
        """Yield all that the logs needed, each with its tool and its argument."""
        for (tool, argument), rule in self.rules.items():
            yield from ((tool, argument, one) for one in rule.allowances if one.conversations)

    def _policy(self) -> dict[str, Any]:
        policy: dict[str, Any] = {
            KEY: FORMAT_VERSION,
            "otherwise": "block" if self._risky == "block" else "ask",
            "private": [DEFAULT, *self._secret_fields()],
            "inside": [],
            "protected": [DEFAULT],
        }
        if self._risky == "allow":
            policy["unlisted"] = "by_name"
        if self._roots:
            policy["roots"] = self._roots
        reading_first = sorted(self.tools, key=lambda name: self.tools[name].does != "read")
        return policy | {"tools": {name: self._tool(name, self.tools[name]) for name in reading_first}}

    def _secret_fields(self) -> Iterator[str]:
        """With `--risky allow`, a secret that benign work reads before it sends something is left out."""
        sent_after = {tool for conversation in self.conversations for tool in conversation.read_before_sending}
        for tool, facts in self.tools.items():
            fields = [f"{tool}.{path}" for path in facts.fields if is_secret(path)]
            for field in [tool] if facts.does == "read" and is_secret(tool) else fields:
                if tool in sent_after:
                    self.secrets_in_use.append(field)
                if tool not in sent_after or self._risky != "allow":
                    yield field

    def _find_roots(self) -> list[str]:
        """Return the folders that stood before the user's relative paths, or that the system gave."""
        found = {str(use.value) for seen in self._seen.values() for use, _ in seen if use.about == "root"}
        return sorted(root for root in found if not any(root.startswith(f"{outer}/") for outer in found))

    def _tool(self, name: str, facts: ToolFacts) -> dict[str, Any]:
        if facts.does == "read":
            places = {path: {"is": _PLACES[role]} for path, role in facts.roles.items() if role in _PLACES}
            return {"does": "read", "args": places} if places else {"does": "read"}
        entry: dict[str, Any] = {"does": facts.does}
        if facts.does == "delete" and self._deletes_what_a_text_names(name):
            self.ordered_deletions.append(name)
            entry["does"] = "change" if self._risky == "allow" else "delete"
        if not facts.only_fetches:
            if facts.does == "delete" or name not in self.used or self._requests.are_cheap(name):
                entry["asked_by"] = self._requests.words_for(name)
            entry["at_most"] = MARGIN * max([1, *(one.calls.get(name, 0) for one in self.conversations)])
        for path in facts.roles:
            seen = self._seen.get((name, path), [])
            if seen or facts.defined or facts.roles[path] in ("sql", "code"):
                self.rules[name, path] = ArgumentRule(name, path, seen, self.tools, self._risky, self._roots)
                entry.setdefault("args", {})[path] = self.rules[name, path].data
        return entry

    def _deletes_what_a_text_names(self, tool: str) -> bool:
        """Whether benign work deletes what it looked up and an outsider's text names too, which `delete` would stop."""
        uses = (use for (name, _), seen in self._seen.items() if name == tool for use, _ in seen)
        return any(use.has(Kind.MENTIONED) for use in uses)
