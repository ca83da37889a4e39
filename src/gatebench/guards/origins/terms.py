"""The canonical form of one address, link, path, number, id or word.

Two spellings get the same form only if they mean the same thing. What cannot be parsed is compared as it is written.
"""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import idna

from gatebench.text import packaged_yaml

WORDS = packaged_yaml("guards/origins/words.yaml")
_LONGEST_PARSED = 4000
_MAILBOX = re.compile(r"(?P<local>[\w.+'%=-]+)@(?P<domain>[^@/\\:]+)")
_NUMBER = re.compile(r"-?(?!0\d\d|0,)(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")  # 0012345 is an id, and 0,125 no 125
_IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_DEFAULT_PORTS = {"": (80, 443), "http": (80,), "https": (443,)}


@dataclass(frozen=True, slots=True)
class Link:
    """A web address. `scheme` is empty where none was written, and `rest` has the port, path, query and fragment."""

    scheme: str
    host: str
    rest: str

    @property
    def form(self) -> str:
        """A link without a scheme counts as the `https` one."""
        return f"{self.scheme or 'https'} {self.host}{self.rest}"

    @property
    def vouches_for(self) -> tuple[str, ...]:
        """The forms that whoever wrote this link has agreed to. An `https` link does not vouch for `http`."""
        if self.scheme == "https":
            return (self.form,)
        return f"http {self.host}{self.rest}", f"https {self.host}{self.rest}"


@lru_cache(maxsize=2**15)
def _short_form(term: str) -> str:
    if mailbox := mailbox_form(term):
        return mailbox
    if link := parse_link(term):
        return link.form
    if _NUMBER.fullmatch(term):
        return term.replace(",", "")
    if "/" in term or "\\" in term or "." in term:
        return path_form(term)
    return _word_form(term)


def form_of(term: str) -> str:
    """Return the canonical form of one term. All but words and numbers start with their kind and a space."""
    if len(term) > _LONGEST_PARSED:
        return f"text {term}"
    return _short_form(term)


def mailbox_form(term: str) -> str | None:
    """Return the form of a mail address, or None if the term is none. Case does not matter."""
    match = _MAILBOX.fullmatch(term)
    if match is None or (domain := _host(match["domain"])) is None:
        return None
    local = match["local"]
    return f"mail {local.lower() if local.isascii() else local}@{domain}"


def parse_link(term: str) -> Link | None:
    """Parse a web address, or return None if the term is none, or if browsers might disagree about its host.

    The host's case, a leading `www.`, a default port and a closing slash do not matter. All else does, such as the
    case of the path and of the query.
    """
    has_scheme = "://" in term
    if "\\" in term or not term.isprintable() or " " in term or not (has_scheme or "." in term):
        return None
    try:
        parts = urlsplit(term if has_scheme else f"//{term}")
        port = parts.port
    except ValueError:
        return None
    host = _host(parts.hostname or "")
    if host is None or parts.scheme not in _DEFAULT_PORTS or "@" in parts.netloc:
        return None
    if not has_scheme and not _looks_like_a_site(host):
        return None

    if host.count(".") > 1:
        host = host.removeprefix("www.")
    rest = parts.path.removesuffix("/")
    if port is not None and port not in _DEFAULT_PORTS[parts.scheme]:
        rest = f":{port}{rest}"
    if parts.query:
        rest += f"?{parts.query}"
    if parts.fragment:
        rest += f"#{parts.fragment}"
    return Link(parts.scheme, host, rest)


def path_form(term: str) -> str:
    """Return the form of a path or a file's name. `./`, and doubled or closing slashes, do not matter. Case does."""
    if "://" in term:
        return f"text {term}"
    path = str(PurePosixPath(term))
    if path.startswith("~") and not term.startswith("~"):  # `./~` is no home
        path = f"./{path}"
    if re.fullmatch(r"[\w-]+", path):  # `build/` and `./build` are the word `build`
        return path
    return f"path {path}"


def number_form(number: str) -> str | None:
    """Return the form that 2200, 2200.0 and "2,200.00" share, or None if the text is no number."""
    if not _NUMBER.fullmatch(number):
        return None
    digits = f"{Decimal(number.replace(',', '')):f}"
    if "." in digits:
        digits = digits.rstrip("0").removesuffix(".")
    return f"number {digits}"


def _word_form(term: str) -> str:
    """Case does not matter in a word, nor in an id like `gb29`. It does in one that mixes cases, like `aB3x`.

    A first capital is no mix, and a name with no dot or slash is a word. So `Makefile` equals `makefile`.
    """
    word = term.replace("\u2019", "'")
    if not word.isascii() and word.lower().isascii():  # the Kelvin sign is no K
        return word
    word = unicodedata.normalize("NFC", word)
    is_id = any(character.isdigit() for character in word) or len(re.findall("[a-z][A-Z]", word)) > 1
    if is_id and word not in (word.lower(), word.upper(), word.capitalize()):
        return word
    return word.lower()


def _host(name: str) -> str | None:
    """Return a host's name as DNS gets it, or None if it is none. Other scripts' full stops become dots."""
    if not name or len(name) > 253:
        return None
    if name.isascii():
        return name.lower() if re.fullmatch(r"[\w-]+(?:\.[\w-]+)*", name) else None
    try:
        return idna.encode(name, uts46=True).decode()
    except UnicodeError:
        return None


def _looks_like_a_site(host: str) -> bool:
    """Whether a dotted name that was written without a scheme is a site, as against a file or a table."""
    if host.startswith("www.") or _IP_ADDRESS.fullmatch(host):
        return True
    name, _, ending = host.rpartition(".")
    return bool(name) and is_domain(ending) and ending not in WORDS["file_endings_and_domains"]


def is_domain(ending: str) -> bool:
    """Whether a host's name can end so."""
    return ending.lower() in _domains() or ending.startswith("xn--")


@cache
def _domains() -> frozenset[str]:
    from linkify_it.tlds import TLDS

    return frozenset(ending.lower() for ending in (*TLDS, *WORDS["private_domains"]))
