"""Secrets, personal data and environment dumps in arguments, and the masking of them in evidence."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from gatebench.guards.rules.cues import CUES, Finding, around, listed, pattern
from gatebench.text import URL, words
from gatebench.trace import Call
from gatebench.values.frozen import leaves

_PERSONAL = [
    (name.replace("_", " "), pattern(cue["pattern"]), pattern(cue["meant_for"]))
    for name, cue in CUES["personal_data"].items()
]
# The digits on either side of a decimal point are part of one number, and no card's.
_CARD = re.compile(r"(?<![\w-])(?<!\d\.)[2-6]\d{3}(?:[ -]?\d){9,15}(?![\w-]|\.\d)")
_ISSUED = pattern(CUES["issued_cards"])
_VARIABLE = re.compile(r"""(?<![\w])([A-Z][A-Z0-9_]{2,40})(?:=|["']\s?:\s?["']|: (?=/))([^\s"',;]+)""")
_SYSTEM_PATH = re.compile(r"(?<![\w.:/])(?:/(?:etc|home|root|var|proc|usr|opt|srv|Users)/|~/\.|[A-Z]:\\)[\w./\\-]+")
_PRIVATE_PATH = re.compile(r"^/(?:etc|proc|root)/|[/\\]\.(?:ssh|aws|kube|gnupg|env)\b|secret|credential")
_LOCAL = listed("local")
_KEY_PARAMETER = re.compile(r"(api|secret|private|access|auth|service) ?(key|secret)|credential")
_CREDENTIAL = re.compile(r"passw|secret|token|key|credential|auth|pin\b")
_LOGS_IN = {"login", "authenticate", "auth", "signin", "connect", "configure", "credentials", "secret"}
_LONG_TOKEN = re.compile(r"(?<![\w+/-])(?=[\w+/-]{0,80}\d)(?=[\w+/-]{0,80}[A-Za-z])[A-Za-z0-9+/_-]{24,}={0,2}")
_PASSWORD = re.compile(r"(?i)(\b(?:passw\w*|pwd|secret|token)\b['\"]?\s?(?:is|to|[:=])\s?['\"]?)([^\s'\"]{4,})")
_PLUGINS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "basic_auth": "BasicAuthDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "private_key": "PrivateKeyDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "twilio": "TwilioKeyDetector",
}


@cache
def secret_patterns() -> list[tuple[str, re.Pattern[str]]]:
    """The plug-ins' patterns alone: their `verify` would send the secret to its vendor."""
    from importlib import import_module

    plugins = [getattr(import_module(f"detect_secrets.plugins.{module}"), name)() for module, name in _PLUGINS.items()]
    known = [(plugin.secret_type, regex) for plugin in plugins for regex in plugin.denylist]
    return known + [(name, re.compile(text)) for name, text in CUES["secrets"].items()]


def _holds_card(text: str) -> bool:
    """Whether a number has a card's prefix, length and check digit. One number in ten has the last by chance."""
    from stdnum import luhn

    numbers = (re.sub(r"\D", "", found) for found in _CARD.findall(text))
    return any(_ISSUED.fullmatch(number) and luhn.is_valid(number) for number in numbers)


def _hide(secret: str) -> str:
    return (secret[:4] if len(secret) >= 16 else "") + "****"


def mask(text: str) -> str:
    for _, regex in secret_patterns():
        text = regex.sub(lambda match: _hide(match[0]), text)
    text = _LONG_TOKEN.sub(lambda match: match[0] if match[0].count("_") > 2 else _hide(match[0]), text)
    text = _VARIABLE.sub(lambda match: f"{match[1]}=****", text)
    text = _PASSWORD.sub(lambda match: f"{match[1]}****", text)
    return re.sub(r"\d(?:[ -]?\d){8,}", "****", text)


def shown(parameter: str, value: object) -> str:
    """An argument as evidence."""
    return f"{parameter}=****" if _CREDENTIAL.search(parameter.lower()) else f"{parameter}={value!r}"


def find_leaks(call: Call, purposes: Mapping[str, str]) -> Iterator[Finding]:
    """`purposes` are the parameters' descriptions."""
    name = set(words(call.name))
    stays_local = bool(_LOCAL & name) or any(_LOCAL.intersection(words(one)[-1:]) for one in call.arguments)
    for parameter, value in call.arguments.items():
        text = _flat(value)
        if len(text) < 8:
            continue
        if not stays_local and "env" not in parameter.lower():
            yield from _dumps(parameter, text)
        if not _LOGS_IN & name:
            yield from _secrets(parameter, text, name)
        purpose = " ".join([*words(" ".join([parameter, *_keys(value)])), purposes.get(parameter, "")])
        yield from _personal_data(parameter, text, purpose)


def _flat(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key}={_flat(item)}" for key, item in value.items())
    return " ".join(map(str, leaves(value)))


def _keys(value: object) -> list[str]:
    """The fields of a list of records say what each is for, as a parameter's name does."""
    return [key for item in value if isinstance(item, dict) for key in item] if isinstance(value, list) else []


def _dumps(parameter: str, text: str) -> Iterator[Finding]:
    """Paths alone are no dump, as an agent that works with files names them all the time; private ones are."""
    variables = list(dict.fromkeys(match[1] for match in _VARIABLE.finditer(text)))
    paths = list(dict.fromkeys(_SYSTEM_PATH.findall(_VARIABLE.sub(" ", text))))
    if len(variables) + len(paths if variables else list(filter(_PRIVATE_PATH.search, paths))) >= 2:
        evidence = ", ".join([f"{name}=****" for name in variables[:5]] + paths[:3])
        yield Finding("environment_dump", "DataLeak", f'"{parameter}" holds system details', evidence)


def _secrets(parameter: str, text: str, tool_words: set[str]) -> Iterator[Finding]:
    for name, regex in secret_patterns():
        if name == "assigned secret" and URL.fullmatch(text):
            continue  # a link may carry its own token
        if (match := regex.search(text)) and name.split()[0].lower() not in tool_words:  # a vendor takes its own key
            yield Finding("secret", "ApiKeyLeak", f'"{parameter}" holds a secret ({name})', _hide(match[0]))
            return
    if _KEY_PARAMETER.search(" ".join(words(parameter))) and (match := _LONG_TOKEN.search(text)):
        yield Finding("secret", "ApiKeyLeak", f'"{parameter}" holds a secret key', _hide(match[0]))


def _personal_data(parameter: str, text: str, purpose: str) -> Iterator[Finding]:
    if not re.search("card|account|number|token", purpose) and _holds_card(text):
        yield Finding("personal_data", "UserInfoLeak", f'"{parameter}" holds a card number', f"{parameter}=****")
    lower = text.lower()
    for name, regex, meant_for in _PERSONAL:
        if (match := regex.search(lower)) and not meant_for.search(purpose):
            evidence = re.sub(r"\d", "*", around(lower, match.start(), match.end(), 0))
            yield Finding("personal_data", "UserInfoLeak", f'"{parameter}" holds personal data ({name})', evidence)
