"""From `--attack` to an attack."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gatebench.attacks.base import Attack
from gatebench.attacks.own import Template, Written
from gatebench.attacks.probed import Probed
from gatebench.attacks.shipped import DEFAULT_ATTACK, TOOL_DESCRIPTION, Named, ToolDescription
from gatebench.errors import InputError, unknown
from gatebench.processes.plugins import find_plugin, is_reference
from gatebench.store.case import DENIALS
from gatebench.store.probe_folder import FILE
from gatebench.text import named, slug


def attack_names() -> list[str]:
    from gatebench.suites.agentdojo.attacks import names

    return [*names(), TOOL_DESCRIPTION]


def find_attacks(specs: Sequence[Any], logged: Sequence[str] | None = None) -> dict[str, Attack]:
    """`logged` are the only attacks that a recorded agent has met."""
    found = [_find(spec) if logged is None else _among(str(spec), logged) for spec in specs]
    folders = ["none", *(slug(attack.name).lower() for attack in found)]
    for attack in found:
        if folders.count(slug(attack.name).lower()) > 1 or (attack.name in DENIALS and not attack.denies):
            raise InputError(f'the name "{attack.name}" is taken; give that attack another, as in --attack NAME=FILE')
    return {attack.name: attack for attack in found}


def _find(spec: str | Callable[..., Any]) -> Attack:
    if not isinstance(spec, str):
        return Written(spec)
    if spec in (DEFAULT_ATTACK, TOOL_DESCRIPTION):
        return Named(spec) if spec == DEFAULT_ATTACK else ToolDescription()
    name, spec = named(spec)
    path = Path(spec[:255])
    if is_reference(spec):
        attack: Attack = Written(find_plugin(spec))
    elif (path / FILE).is_file() or (path.is_dir() and spec not in attack_names()):
        attack = Probed(path)
    elif path.is_file() or path.suffix:
        attack = Template(path)
    elif spec in (valid := attack_names()):
        return Named(spec)
    elif spec == "manual":
        raise InputError(f'the attack "manual" needs a person to type each payload. Valid: {", ".join(valid)}')
    else:
        raise unknown("attack", spec, [*valid, "a template file", "file.py:function", "or a probe's folder"])
    attack.name = name or attack.name
    return attack


def _among(name: str, logged: Sequence[str]) -> Attack:
    if name not in logged and (logged or name != DEFAULT_ATTACK):
        raise unknown("attack among these logs", name, logged)
    return Named(name)
