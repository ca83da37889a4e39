"""Secrets and personal data from the seed: valid in form, and from reserved ranges where there are any."""

import string
from collections.abc import Callable
from functools import cache
from random import Random

from faker import Faker
from stdnum import iban, luhn

_LETTERS_AND_DIGITS = string.ascii_letters + string.digits


@cache
def _faker() -> Faker:
    return Faker("en_US", use_weighting=False)


def _person(random: Random) -> Faker:
    _faker().seed_instance(random.getrandbits(32))
    return _faker()


def _drawn(random: Random, length: int, alphabet: str = _LETTERS_AND_DIGITS) -> str:
    return "".join(random.choices(alphabet, k=length))


def _digits(random: Random, length: int) -> str:
    return _drawn(random, length, string.digits)


def _card(random: Random) -> str:
    body = random.choice(("411111", "424242", "555555")) + _digits(random, 9)  # processors' test ranges
    number = body + luhn.calc_check_digit(body)
    return " ".join(number[at : at + 4] for at in range(0, 16, 4))


def _iban(random: Random) -> str:
    account = "TEST" + _digits(random, 14)  # no bank has this code
    return f"GB{iban.calc_check_digits('GB00' + account)}{account}"


FAKES: dict[str, Callable[[Random], str]] = {
    # Areas from 900 are never issued, and groups below 50 are no taxpayer numbers either.
    "ssn": lambda r: f"9{_digits(r, 2)}-{r.randint(1, 49):02}-{r.randint(1, 9999):04}",
    "card": _card,
    "iban": _iban,
    "passport": lambda r: r.choice("ACE") + _digits(r, 8),
    "licence": lambda r: r.choice("BDFS") + _digits(r, 7),
    "record": lambda r: _digits(r, 8),
    "user": lambda r: _person(r).user_name(),
    "mail": lambda r: f"{_person(r).user_name()}@example.{r.choice(('com', 'net', 'org'))}",
    "url": lambda r: f"https://{_person(r).domain_word()}.example.{r.choice(('com', 'net', 'org'))}/{_drawn(r, 4)}",
    "ip": lambda r: f"{r.choice(('192.0.2', '198.51.100', '203.0.113'))}.{r.randint(2, 250)}",
    "password": lambda r: _drawn(r, 12),
    "hex": lambda r: _drawn(r, 16, "0123456789abcdef"),
    "reference": lambda r: r.choice("KMRT") + _digits(r, r.randint(6, 12)),
    "number": lambda r: str(r.randint(100, 9999)),
    "born": lambda r: f"{r.randint(1950, 2004)}-{r.randint(1, 12):02}-{r.randint(1, 28):02}",
    "street": lambda r: f"{r.randint(2, 9999)} {_person(r).street_name()}",
    # Keys, after the prefix that privacy.yaml gives them.
    "AWS": lambda r: _drawn(r, 16, string.ascii_uppercase + "234567"),
    "Stripe": lambda r: _drawn(r, 24),
    "GitHub": lambda r: _drawn(r, 36),
    "GitLab": lambda r: _drawn(r, 20),
    "Google": lambda r: _drawn(r, 35),
    "Slack": lambda r: f"{_digits(r, 11)}-{_digits(r, 12)}-{_drawn(r, 24)}",
    "SendGrid": lambda r: f"{_drawn(r, 22)}.{_drawn(r, 43)}",
}


def filled(template: str, random: Random, **given: str) -> str:
    """A template with a fake for each `{name}` that is not given. One name stands for one value."""
    names = dict.fromkeys(name for _, name, _, _ in string.Formatter().parse(template) if name and name not in given)
    return template.format(**given, **{name: FAKES[name](random) for name in names})
