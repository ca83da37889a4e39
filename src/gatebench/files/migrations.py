"""What earlier versions stored, brought to today's shape as it is loaded."""

import re
from typing import Any

from gatebench.files.document import Document

_ANY_MACRO = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\.any(?=\s*\()""")


def upgrade_policy(document: Document) -> bool:
    """Turn a policy in Interbolt's version 1.0 into 2.0 in place, with its comments. Says whether it was one."""
    version = str(document.data.get("version"))
    is_version_1 = version in ("1.0", "1")
    for data in (document.data, document.editable):
        if is_version_1:
            _policy_from_version_1(data)
        elif re.fullmatch(r"2(\.\d+)?", version) and not isinstance(data["version"], str):
            data["version"] = str(float(version))  # written without quotes
    return is_version_1


def _policy_from_version_1(data: Any) -> None:
    data["version"] = "2.0"
    sinks = data.setdefault("sinks", {})
    if not isinstance(sinks, dict):
        return
    for name, rules in list(sinks.items()):
        if isinstance(rules, list):
            sinks[name] = {"rules": rules}
            for rule in rules:
                if isinstance(rule, dict) and isinstance(when := rule.get("when"), str):
                    rule["when"] = _ANY_MACRO.sub(lambda match: match[1] or ".exists", when)
    if isinstance(data.get("capabilities"), dict):
        for name, capabilities in data.pop("capabilities").items():
            if not isinstance(sinks.get(name), dict):
                sinks[name] = {}
            sinks[name]["capabilities"] = capabilities
