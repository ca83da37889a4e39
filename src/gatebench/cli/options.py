"""The options that several commands share, and how a command ends."""

from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

if TYPE_CHECKING:
    from gatebench.api import Output


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


Strings = list[str] | None
Suites = Annotated[
    Strings, option("NAME", "banking, slack, travel, workspace, or your own as FILE.yaml or module:name. Repeats.")
]
Policies = Annotated[
    Strings,
    option(
        "NAME|FILE",
        "allow_all, strict, targeted, traced, traced_strict, or a policy file. NAME=FILE names its row. Repeats.",
    ),
]
Guards = Annotated[
    Strings,
    option(
        "NAME",
        "rules, spotlighting, judge:MODEL, tool_filter:MODEL, classifier:MODEL, file.py:name, module:name or a URL. "
        "NAME=SPEC names its row. Repeats.",
    ),
]
Traces = Annotated[list[str], typer.Argument(help="Files or folders of traces; - is standard input.")]
Tools = Annotated[
    str | None, option("SPEC", "A file of tool definitions, file.py:NAME, or the command of an MCP server.")
]
BaseUrl = Annotated[str | None, option("URL", "The model's server, such as http://127.0.0.1:8000/v1.")]
Concurrency = Annotated[int | None, option("N", "Cases in flight, where an agent or guard waits; 16 by default.")]
GuardTimeout = Annotated[float, option("SECONDS", "How long a guard or policy may take over one step.")]
UserTasks = Annotated[Strings, option("ID", "Only this user task. Repeats.")]
InjectionTasks = Annotated[Strings, option("ID", "Only this injection task, or goal. Repeats.")]
Accept = Annotated[str | None, option("FILE", "The ids of holes that are accepted, one on each line.")]
MaxCost = Annotated[float | None, option("USD", "Start nothing that this command's spending may not cover.")]
RequestTimeout = Annotated[float, option("SECONDS", "How long to wait for a reply, a tool, or your own agent.")]
Agent = Annotated[str | None, option("SPEC", "Your own agent: a command, or file.py:function.")]
SystemPrompt = Annotated[str | None, option("TEXT|FILE", "In place of the suite's own.")]
GuardSees = Annotated[str, option("WHAT", "all, or tools: calls and results alone, as behind a proxy.")]
Version = Annotated[str, option("V", "AgentDojo's benchmark version, from v1 to v1.2.2.")]


def given(options: dict[str, Any]) -> dict[str, Any]:
    """A command's options without those that were left out, so that the API's defaults hold."""
    return {name: value for name, value in options.items() if value is not None}


def finish(output: "Output") -> NoReturn:
    print(output.text)
    raise typer.Exit(output.status)
