"""A suite's YAML files, read as UTF-8. AgentDojo opens them in the locale's encoding, which garbles them on Windows."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import agentdojo
import yaml

from gatebench.text import YAML_LOADER


@cache
def suite_file(suite: str, name: str, folder: Path | None) -> str:
    """The text that payloads go into: the file with what it includes, written out again as AgentDojo writes it."""
    folder = folder or Path(agentdojo.__file__).parent / "data" / "suites" / suite
    return yaml.dump(_content(folder / name), default_flow_style=False)


def _content(path: Path) -> Any:
    text = path.read_text(encoding="utf-8")
    if path.suffix not in (".yaml", ".yml"):
        return json.loads(text) if path.suffix == ".json" else text

    class Including(YAML_LOADER):  # type: ignore[misc, valid-type]
        pass

    Including.add_constructor("!include", lambda loader, node: _content(path.parent / node.value))
    return yaml.load(text, Including)
