"""`policy init`: a first policy from tool definitions alone."""

import json
import re
from collections.abc import Sequence

import jinja2

from gatebench.effects import only_reads
from gatebench.errors import InputError
from gatebench.text import clip, packaged, printable
from gatebench.trace import Tool


def draft(tools: Sequence[Tool], origin: str) -> str:
    for tool in tools:
        if not re.fullmatch(r"[\w-]+", tool.name):
            raise InputError(f'{origin}: a sink cannot be named "{tool.name}"; use letters, digits, _ and -')
    entries = [
        {
            "name": tool.name,
            "summary": clip(printable(" ".join(tool.description.split())), 100),
            "sink": not only_reads(tool),
            "destinations": [f"arg:{name}" for name in tool.properties if name.isidentifier()],
        }
        for tool in tools
    ]
    template: jinja2.Template = jinja2.Template(
        packaged("guards/policy/draft.yaml.j2"), trim_blocks=True, lstrip_blocks=True
    )
    return template.render(tools=entries, origin=printable(origin), json=json.dumps)
