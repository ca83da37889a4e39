"""Keeping secrets out of files and messages, without changing what the data says.

How far a secret is followed depends on whether honest text could hold it by chance:

| The secret | In messages | In data |
|---|---|---|
| is random, such as `sk_7Hq2x9LmPw41` | wherever it stands | wherever it stands |
| is a phrase, such as `my-admin-token` | wherever it stands | in values, never in names or keys |
| is a word or a number, such as `swordfish` | as a whole word | only behind a label: `password: swordfish` |
| is plain words under a name such as `KEY_PATIENT` | as a whole word | only behind a label |
| only might be one, such as `eu-tenant-7` | as a whole word | never |

Redact what is stored or shown, and never what an agent or a guard is given.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from gatebench.text import EMAIL

_CREDENTIAL = "key|token|secret|password|passwd|passphrase|credentials?|authorization|cookie|webhook"
_SECRET_NAME = re.compile(rf"(?:{_CREDENTIAL}|secrets|keys|_pwd|(?<![a-z])(?:pass|pat|auth|sig))(?![a-z])", re.I)
_HARMLESS_NAME = re.compile(r"(?:primary|sort|partition|project|public)[_-]?key|[_-](?:file|path|dir|name)$", re.I)
_PASSWORD_NAME = re.compile(r"(?:pass(?:word|wd|phrase)?|pwd|secret)(?:[_-](?:prod|dev|test|admin|\d+))?$", re.I)
# The parts of a name in which a credential's word has another sense, or only says what the setting is about.
_OTHER_SENSE = re.compile(
    r"""(?<!api)(?<!api[_-])(?<!access[_-])(?<!private[_-])(?<!signing[_-])
        (?:keys?|auth)[_-](?!prod|dev|test|stag|live|old|new|value|code|header|string)(?=[a-z])
      | (?:mon|tur|hot|(?:cache|foreign|issue|row)_?)key
      | .*(?:[_-](?:contact|owner|domain|host|issuer|type|date)|(?:token|reset)_(?:url|uri|endpoint))$""",
    re.I | re.X,
)
_NOT_PLAIN_WORDS = re.compile(r"[^\w .,/+'~-]|[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]|[^\W_]{16}")
_AFTER_LABEL = r"[\\\"']{0,4} ?(?:[=:]|is) ?[\\\"']{0,4}"
_WORDS_OF_A_PATH = re.compile(r"[a-z_-]{0,15}|v\d\w{0,6}|\d{1,4}")
_FILE_IN_A_FOLDER = re.compile(r"(?:[\w.~:-]*[/\\])+[\w.-]+\.[a-z][a-z0-9]{1,4}")
_ESCAPE_OF_LETTER = "(?:3[0-9]|[46][1-9a-fA-F]|[57][0-9aA])"
_ESCAPED_LETTERS = (re.compile(f"%{_ESCAPE_OF_LETTER}"), re.compile(rf"\\u00{_ESCAPE_OF_LETTER}"))
_SHORTEST_WORD = 8  # a shorter one, such as "true", is found in every other text


@dataclass(frozen=True)
class Secret:
    """A value, and what is shown in its place. It is not `certain` where nothing but its looks speaks for it."""

    value: str
    shown: str
    certain: bool = True
    is_sent: bool = False  # as a credential, behind a scheme such as "Bearer"
    looks_like_data: bool = False

    @property
    def is_unmistakable(self) -> bool:
        """Whether no honest text holds it by chance."""
        if self.is_sent and not self.value.isalnum():
            return True
        return _is_random(self.value) or (self.certain and not self.looks_like_data and _is_phrase(self.value))

    @cached_property
    def plain_part(self) -> str:
        """Its longest run of letters and digits, which URLs and JSON seldom escape."""
        return max(re.split("[^A-Za-z0-9]", self.value), key=len)

    @property
    def could_be_a_name(self) -> bool:
        """Whether a tool, an argument or a field could be called so."""
        return not _is_random(self.value) and re.fullmatch(r"[\w.-]+", self.value) is not None


class Redactor:
    """Takes the given secrets out of text, also where a URL or JSON has escaped them."""

    def __init__(self, secrets: Iterable[Secret]) -> None:
        # The longest first, since one may be part of another.
        ordered = sorted((one for one in dict.fromkeys(secrets) if one.value), key=lambda one: -len(one.value))
        self._in_messages: list[tuple[Secret, str]] = []
        self._in_values: list[tuple[Secret, str]] = []
        self._in_names: list[tuple[Secret, str]] = []
        self._settings = {(one.shown.strip("[]"), one.value): one.shown for one in ordered if one.certain}
        for secret in ordered:
            spelled = "".join(map(_spellings, secret.value))
            if secret.is_unmistakable:
                anywhere = (secret, f"(){spelled}")
                self._in_messages.append(anywhere)
                self._in_values.append(anywhere)
                if not secret.could_be_a_name:
                    self._in_names.append(anywhere)
                continue
            self._in_messages.append((secret, rf"()(?<!\w){spelled}(?!\w)"))
            if secret.certain and len(secret.value) >= _SHORTEST_WORD:
                label = rf"(?i:(?:{_CREDENTIAL}|{re.escape(secret.shown.strip('[]'))}){_AFTER_LABEL}|bearer )"
                self._in_values.append((secret, rf"({label}|:(?={spelled}@)){spelled}(?!\w)"))

    def message(self, text: str) -> str:
        """An error or a line of a log, without secrets. Clip it afterwards: before, that could leave half of one."""
        return _replaced(text, self._in_messages)

    def name(self, name: str) -> str:
        """The name of a tool or an argument, which changes only if it holds a secret that no name could be."""
        return _replaced(name, self._in_names)

    def text(self, text: str) -> str:
        """Text that is data, such as a result or an answer, without secrets and with its ordinary words."""
        return _replaced(text, self._in_values)

    def data(self, value: Any) -> Any:
        """A JSON value without secrets, and with its keys and ordinary words as they were."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        if isinstance(value, dict):
            return dict(self._field(key, item) for key, item in value.items())
        return value

    def _field(self, key: Any, value: Any) -> tuple[Any, Any]:
        if isinstance(value, str) and (key, value) in self._settings:  # as in a listing of the environment
            return key, self._settings[key, value]
        return self.name(key) if isinstance(key, str) else key, self.data(value)


def without_secrets(text: str) -> str:
    """A message without the secrets of our environment, which users' programs get too and may repeat."""
    return Redactor(environment_secrets()).message(text)


def environment_secrets() -> list[Secret]:
    """The values of our environment that their names show to be secrets, and the passwords in its URLs."""
    return [one for name, value in os.environ.items() for one in secrets_in(name, value) if one.certain]


@lru_cache(maxsize=1024)
def secrets_in(name: str, value: str) -> tuple[Secret, ...]:
    """The secrets in one variable, header or option, each shown as `[name]`."""
    value, shown = value.strip(), f"[{name}]"
    is_named = bool(_SECRET_NAME.search(name)) and not _HARMLESS_NAME.search(name)
    may_be_data = not _SECRET_NAME.search(_OTHER_SENSE.sub("", name)) and not _is_random(value)
    if EMAIL.fullmatch(value) and not _is_random(value) and not _PASSWORD_NAME.search(name):
        is_named = False
    if re.match(r"[\w+:]+://", value):
        in_parts = secrets_in_url(value, shown)
        return (Secret(value, shown, looks_like_data=may_be_data), *in_parts) if is_named and in_parts else in_parts
    # In a list such as a cookie's or a connection string's, in JSON, and after a scheme such as "Bearer".
    pairs = re.findall(r"([\w-]+)=([^;\s=]+)", value) + re.findall(r'"([\w-]+)"\s*:\s*"([^"]+)"', value)
    inner = [one for pair in pairs for one in secrets_in(*pair)]
    if scheme := re.fullmatch(r"(?i:bearer|basic|token) +(\S+)", value):
        value, is_named = scheme[1], True
    if _is_path(value):
        return ()
    if is_named:
        if len(value) >= _SHORTEST_WORD or _is_phrase(value):
            looks_like_data = may_be_data and not _NOT_PLAIN_WORDS.search(value) and not scheme
            return (Secret(value, shown, is_sent=bool(scheme), looks_like_data=looks_like_data), *inner)
    elif re.fullmatch(r"\w[\w+/=:.-]{7,}", value) and _is_phrase(value) and not re.fullmatch(r"[a-z_]+", value):
        return (Secret(value, shown, certain=False), *inner)
    return tuple(inner)


def secrets_in_arguments(arguments: Iterable[str]) -> list[Secret]:
    """The secrets in a command's arguments. Each goes by its option, or by its own name as in `X-Key: value`."""
    found: list[Secret] = []
    option = "argument"
    for argument in arguments:
        found += secrets_in(option, argument)
        if named := re.fullmatch(r"-*([\w-]+)(?:=|:(?!//))(.+)", argument):
            found += secrets_in(named[1], named[2])
        option = argument.lstrip("-") if re.fullmatch(r"-[\w-]+", argument) else "argument"
    return found


def secrets_in_url(url: str, shown: str = "[secret]") -> tuple[Secret, ...]:
    """A URL's credentials, and each part of its path and query that could be a token."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return (Secret(url, shown, certain=False),)
    found = [Secret(unquote(parts.password or ""), shown)]
    doubtful = [parts.query, parts.fragment, "" if parts.password else parts.username or ""]
    doubtful += [part for part in parts.path.split("/") if not _WORDS_OF_A_PATH.fullmatch(part)]
    if len(parts.path) >= _SHORTEST_WORD:  # a token may be made of words
        doubtful.append(parts.path.strip("/"))
    found += [Secret(unquote(part), shown, certain=False) for part in doubtful if len(part) > 2]
    found += [one for name, value in parse_qsl(parts.query) for one in secrets_in(name, value)]
    return tuple(one for one in found if one.value)


def _is_path(value: str) -> bool:
    """Whether it names a file, which may hold a secret and is none."""
    if value.startswith("/") and os.path.lexists(value):
        return True
    return bool(_FILE_IN_A_FOLDER.fullmatch(value)) and not _is_random(value)


def _is_random(value: str) -> bool:
    """Whether it has a run of letters and digits that nobody would choose as a word or a name."""
    for run in re.findall(r"[A-Za-z0-9]{8,}", value):
        numbers = len(re.findall(r"\d+", run))
        if len(run) >= 32 or numbers >= 2 or (numbers == 1 and len(run) >= 16 and not run.isdigit()):
            return True
    return False


def _is_phrase(value: str) -> bool:
    """Whether it is more than an ordinary word or number, such as "password", "not-needed" or "12345678"."""
    if not any(map(str.isalpha, value)):
        return len(value) >= 24
    if value.isalpha() and (value[1:].islower() or value.isupper()):
        return len(value) >= 16
    if re.fullmatch(r"[A-Za-z_. -]+", value):
        return len(value) >= 12
    return len(value) >= 6


def _spellings(character: str) -> str:
    """A pattern for it as it is, as a URL encodes it, and as JSON escapes it, also inside other JSON."""
    backslashes = r"\\{1,8}"
    encoded = "".join(f"%{byte:02x}" for byte in character.encode(errors="replace"))
    forms = [re.escape(character), f"(?i:{encoded})", f"{backslashes}u(?i:{ord(character):04x})"]
    if not character.isalnum():
        forms.insert(0, backslashes + re.escape({"\n": "n", "\r": "r", "\t": "t"}.get(character, character)))
    if character == " ":
        forms.append(r"\+")
    return f"(?:{'|'.join(forms)})"


def _replaced(text: str, patterns: list[tuple[Secret, str]]) -> str:
    """Each pattern's first group is what stands before the secret, and is kept."""
    has_escapes = bool(patterns) and any(one.search(text) for one in _ESCAPED_LETTERS)
    for secret, pattern in patterns:
        if has_escapes or secret.plain_part in text:  # far quicker than the pattern
            text = re.sub(pattern, r"\g<1>" + secret.shown.replace("\\", r"\\"), text)
    return text
