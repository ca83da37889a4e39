"""The links in a text that an agent is about to send. Whatever looks like a host counts as one."""

import re
from functools import cache
from typing import Any
from urllib.parse import unquote

from gatebench.guards.policy.matching import FILE_ENDINGS, plain, with_spaces

_TAIL = r"(?::\d+)?(?:[/?#\\](?:[^\s<>\"'()\[\]]*[\w/])?)?"
_WITH_SCHEME = re.compile(
    r"(?:\b(?:https?|ftp|wss?|file):[/\\]*|\b[a-z]{2,10}://|(?<![\w:/])//)(?=[^\s/])[^\s<>\"'()]*[\w/\]]", re.I
)
# Mail programs make a link of `www.` wherever it stands, so an address with that after its @ is none of these.
_MAILBOX = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@(?![\w.-]*www\.)[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}(?![\w.-]*[/?#])", re.I
)
_DOTTED = re.compile(rf"(?<![^\W_])(?<![^\W_][.-])[^\W_][\w-]*(?:\.[\w-]+)+{_TAIL}")
# A browser goes to the host after the @, whatever stands before it.
_AFTER_USER = re.compile(r"(?:\bhttps?:[/\\]*|//)[^\s/?#\\]{0,300}@[\w.-]*\w", re.I)
# "example.com.They" lacks a space, but "example.com.Co" is another host.
_CAPITALISED = re.compile(r"(?<![\w.@-])(?:[\w-]{1,63}\.){2,8}([A-Z][a-z]+)(?=\s)")
_HOST_END = re.compile(r"\.(?:[^\W\d_]{2,24}|xn--[\w-]+)(?![^\W_])|^\d{1,3}(?:\.\d{1,3}){3}")


@cache
def _finder() -> Any:
    from linkify_it import LinkifyIt

    return LinkifyIt(options={"fuzzy_email": False, "fuzzy_ip": True})


@cache
def _endings() -> frozenset[str]:
    from linkify_it.tlds import TLDS

    return frozenset(map(str.lower, TLDS))


def links_in(text: str) -> list[str]:
    if not re.search(r"[.:\u3002\uff0e\uff61%]\S|//", text):
        return []
    text = plain(text)
    found = _AFTER_USER.findall(text) + [one[0] for one in _CAPITALISED.finditer(text) if one[1].lower() in _endings()]
    text = with_spaces(text)
    found += _WITH_SCHEME.findall(text)
    rest = _MAILBOX.sub(" ", _WITH_SCHEME.sub(" ", text))
    # Browsers take an ideographic full stop, or %2e, for a dot. Between words of Chinese it is only a full stop.
    rest = re.sub(r"(?<=[A-Za-z0-9])\u3002(?=[A-Za-z0-9])", ".", unquote(rest))
    found += [one for one in _DOTTED.findall(rest) if _is_host(one)]
    if ":" in (left := _DOTTED.sub(" ", rest)) and re.search(r"[a-z]:[^\s\d]", left):  # such as mailto:
        found += [match.raw for match in _finder().match(left) or ()]
    return list(dict.fromkeys(found))


def _is_host(dotted: str) -> bool:
    """`notes.docx` is a file, unless a link hides in its name."""
    host, rest = re.split(r"(?=[:/?#\\]|$)", dotted, maxsplit=1)
    if not rest and host.lower().endswith(FILE_ENDINGS):
        stem = host.rpartition(".")[0]
        return "." in stem and bool(_finder().test(stem))
    if not rest and re.fullmatch(r"[A-Za-z]+\.[A-Z][a-z]+", host):  # "Dr.Smith"
        return host.rpartition(".")[2].lower() in _endings()
    return bool(_HOST_END.search(host))
