"""The names under which several servers' tools, or their prompts, are offered as one server's.

A guard trusts and restricts a tool by its name. So a name stands for one server's tool as long as the proxy runs.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from fnmatch import fnmatchcase

from gatebench.text import digest

_LONGEST = 64  # many clients refuse a longer name


class Names:
    """An item keeps its own name if no other server has a claim to it. Otherwise it is `SERVER__NAME`."""

    def __init__(self, servers: Iterable[str], reserved: Iterable[str], warn: Callable[[str], None]) -> None:
        self._prefixes = {server: re.sub(r"[^\w-]", "_", server, flags=re.ASCII) + "__" for server in servers}
        self._given: dict[tuple[str, str], str] = {}
        self._owners: dict[str, str | None] = dict.fromkeys(map(_folded, reserved))
        self._warn = warn
        self._unproven: dict[tuple[str, str], str] = {}  # the guard's names for items that were offered in doubt

    def assign(self, offered: list[tuple[str, str]]) -> list[str]:
        """Return the name of each pair of a server and its own name for an item."""
        servers = defaultdict(set)
        for server, own in offered:
            servers[_folded(own)].add(server)
        for server, own in offered:
            if (server, own) not in self._given:
                self._give(server, own, is_shared=len(servers[_folded(own)]) > 1)
        return [self._given[pair] for pair in offered]

    def _give(self, server: str, own: str, *, is_shared: bool) -> None:
        others = tuple(_folded(prefix) for other, prefix in self._prefixes.items() if other != server)
        name = own
        if is_shared or _folded(own).startswith(others) or self._is_taken(own, server):
            name = self._merged(server, own)
        self._given[server, own] = name
        self._owners[_folded(name)] = self._owners[_folded(shortened(name))] = server
        if name != own:
            self._warn(f'"{own}" of the server "{server}" is "{name}", also to the guard, since the name is shared')

    def for_guard(self, server: str, own: str, *, in_doubt: bool) -> str:
        """Return the name by which the guard knows an item that `assign` has named.

        It is `in_doubt` while the guard's trust in its name may be meant for a server that has not started yet. Then
        the guard gets `SERVER__NAME`, and keeps that if a namesake does turn up.
        """
        name = self._given[server, own]
        if in_doubt and name == own and (server, own) not in self._unproven:
            merged = self._unproven[server, own] = self._merged(server, own)
            self._warn(f'"{own}" is "{merged}" to the guard, since a server that did not start may have that name too')
        if (server, own) not in self._unproven:
            return name
        has_namesake = any(other != server and _folded(theirs) == _folded(own) for other, theirs in self._given)
        return self._unproven[server, own] if in_doubt or has_namesake else name

    def _merged(self, server: str, own: str) -> str:
        name = self._prefixes[server] + own
        while self._is_taken(name, server):
            name += "_"
        return name

    def _is_taken(self, name: str, server: str) -> bool:
        owners = {self._owners.get(_folded(spelled), server) for spelled in (name, shortened(name))}
        return owners != {server} or name in self._given.values() or name in self._unproven.values()


def shortened(name: str) -> str:
    """Return the name for the client. The guard goes by the whole one."""
    if len(name) <= _LONGEST:
        return name
    return f"{name[:23]}_{digest(name)[:8]}_{name[-31:]}"


def nearly_names(pattern: str, name: str, server: str = "") -> bool:
    """Whether a pattern misses a name only by case, punctuation, order, a slip, or the prefix of its `server`.

    A policy's test is wider: it takes `merge_pull_request`, which a server may just lack, for `get_pull_request`.
    """
    parts = (pattern.partition("(")[0], name, server)
    written, own, prefix = (re.sub(r"[^\w*]|_", "", part.casefold()) for part in parts)
    stem = written.rstrip("*")
    for spelled in (own, prefix + own, f"mcp{prefix}{own}"):
        if fnmatchcase(spelled, written):
            return True
        meant = spelled[: len(stem)] if stem != written and len(stem) >= 5 and spelled == own else spelled
        shared = sum(block.size for block in SequenceMatcher(None, stem, meant).get_matching_blocks())
        is_slip = shared >= 2 and max(len(stem), len(meant)) - shared <= (2 if len(own) >= 12 else 1)
        is_its_getter = stem != meant and stem.replace("set", "get") == meant
        if sorted(stem) == sorted(meant) or (is_slip and not is_its_getter):
            return True
    return False


def _folded(name: str) -> str:
    """A policy spells `files.read` as `files_read`, so those two are one name."""
    return re.sub(r"[^\w-]", "_", name)
