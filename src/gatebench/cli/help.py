"""--help in plain text, with commands grouped by job and flags by topic. Typer groups them only when it draws boxes."""

from enum import Enum
from typing import Any

from typer.core import TyperCommand, TyperGroup


class Topic(Enum):
    """The headings of a command's help, in their order."""

    INPUT = "What to read"
    GUARDS = "Which guards"
    CASES = "Which tasks and attacks"
    SEARCH = "The search for holes"
    AGENT = "Which agent"
    MODEL = "Asking a model"
    HOW = "How to do it"
    OUTPUT = "What to write"
    CI = "Passing or failing in CI"
    LIMITS = "Time and money"
    ARMS = "A run whose four arms are in separate folders"
    OTHER = "Other"


def _write(formatter: Any, sections: dict[str, list[tuple[str, str]]]) -> None:
    for title, rows in sections.items():
        if rows:
            with formatter.section(title):
                formatter.write_dl(rows)


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {topic.value: [] for topic in Topic}
        for param in self.get_params(ctx):
            topic = Topic.INPUT if param.param_type_name == "argument" else Topic.OTHER
            if row := param.get_help_record(ctx):
                sections[getattr(param, "rich_help_panel", None) or topic.value].append(row)
        _write(formatter, sections)


class Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """A group, such as `policy`, is listed as its commands."""
        sections: dict[str, list[tuple[str, str]]] = {}
        for name, command in self.commands.items():
            rows = sections.setdefault(getattr(command, "rich_help_panel", None) or "Commands", [])
            members = command.commands if isinstance(command, TyperGroup) else {"": command}
            rows += [(f"{name} {word}".strip(), one.get_short_help_str(200)) for word, one in members.items()]
        _write(formatter, sections)
