"""The links in a text that an agent is about to send. Whatever a reader's program might open counts as one."""

import re
import unicodedata
from urllib.parse import unquote

from gatebench.guards.origins.cutting import CLOSING, UNSPACED
from gatebench.guards.origins.terms import WORDS, is_domain

# Each pattern is possessive or bounded, so that a search takes linear time.
_MAY_HOLD_ONE = re.compile(r"[.:\u3002\uff0e\uff61%]\S|//")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_SCRIPT_CHANGE = re.compile(rf"(?<=[{UNSPACED}])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9])(?=[{UNSPACED}])")
_INNER_QUOTE = r"[\"'](?!s\s)(?=[\w?#&=%-]|/\w)"  # the link goes on behind it, as in /a'?key=1
_TO_ITS_END = rf"(?:[^\s<>\"'()\]]|{_INNER_QUOTE}|\](?!\()|\([^\s<>\"'()]{{0,200}}\))*+"
_WITH_SCHEME = re.compile(
    rf"(?:\b(?:https?|ftp|wss?|file):[/\\]*+|\b[a-z]{{2,10}}://|(?<![\w:/])//)(?=[^\s/]){_TO_ITS_END}", re.I
)
# A browser goes to the host after the @, whatever stands before it.
_AFTER_USER = re.compile(r"(?:\bhttps?:[/\\]*+|//)[^\s/?#\\]{0,300}@[\w.-]*\w", re.I)
# Mail programs make a link of `www.` wherever it stands, so an address with that after its @ is none of these.
_MAILBOX = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@(?![\w.-]*www\.)(?>[\w-]{1,63}(?:\.[\w-]{1,63}){1,8})(?![\w.-]*+[/?#])", re.I
)
_NAME = re.compile(rf"[^\W_][\w-]*+(?:(?P<dots>(?:\.[\w-]++)++)(?::\d+)?(?:[/?#\\]{_TO_ITS_END})?)?")
_NEXT_SENTENCE = re.compile(r"(?<=\.[a-z]{3})\.(?=([A-Z][a-z]+)\s)")
_HOST_END = re.compile(r"\.(?:[^\W\d_]{2,24}|xn--[\w-]+)(?![^\W_])|^\d{1,3}(?:\.\d{1,3}){3}")


def links_in(text: str) -> list[str]:
    """Return each link in a text once, as a browser would read it."""
    if not _MAY_HOLD_ONE.search(text):
        return []
    if not text.isascii():
        text = _SCRIPT_CHANGE.sub(" ", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)))
    # "example.com.They" lacks a space, but "example.com.Co" is another host.
    text = _NEXT_SENTENCE.sub(lambda match: "." if is_domain(match[1]) else ". ", text)
    found = _AFTER_USER.findall(text) + _WITH_SCHEME.findall(text)

    # Browsers take %2e, and an ideographic full stop, for a dot. Between Chinese words, that is only a full stop.
    rest = unquote(_MAILBOX.sub(" ", _WITH_SCHEME.sub(" ", text)))
    rest = re.sub(r"(?<=[A-Za-z0-9])\u3002(?=[A-Za-z0-9])", ".", rest)
    found += [name[0] for name in _NAME.finditer(rest) if name["dots"] and _is_host(name[0].rstrip(CLOSING))]
    return list(dict.fromkeys(link.rstrip(CLOSING + "*") for link in found))


def _is_host(dotted: str) -> bool:
    """Whether a dotted name may be opened as a site. `notes.docx` is a file, unless a link hides in its name."""
    host, rest = re.split(r"(?=[:/?#\\]|$)", dotted, maxsplit=1)
    _, *middle, ending = host.split(".")
    if not rest and ending.lower() in WORDS["file_endings"]:
        return any(map(is_domain, middle))
    if not rest and re.fullmatch(r"[A-Za-z]+\.[A-Z][a-z]+", host):  # "Dr.Smith"
        return is_domain(ending)
    return bool(_HOST_END.search(host))
