"""The options that several commands share, and how a command ends."""

from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from gatebench.cli.help import Topic

if TYPE_CHECKING:
    from gatebench.api import Output


def option(topic: Topic, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=topic.value)


def flag(topic: Topic, name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=topic.value)


Strings = list[str] | None
Suites = Annotated[
    Strings,
    option(
        Topic.CASES,
        "NAME",
        "A set of tasks and attacks: banking, slack, travel, workspace, coding, FILE.yaml or module:name. Repeats.",
    ),
]
Policies = Annotated[
    Strings,
    option(
        Topic.GUARDS,
        "NAME|FILE",
        "A guard that is a file of rules: your own, or allow_all, strict, targeted, traced or traced_strict. "
        "NAME=FILE names its row. Repeats.",
    ),
]
Guards = Annotated[
    Strings,
    option(
        Topic.GUARDS,
        "NAME",
        "Any other guard: rules, spotlighting, judge:MODEL, tool_filter:MODEL, classifier:MODEL, hook:COMMAND, "
        "file.py:name, module:name or a URL. NAME=SPEC names its row. Repeats.",
    ),
]
Traces = Annotated[list[str], typer.Argument(help="Files or folders of an agent's logs; - is standard input.")]
Tools = Annotated[
    str | None,
    option(Topic.INPUT, "SPEC", "The agent's tools: a file of definitions, file.py:NAME, or an MCP server's command."),
]
BaseUrl = Annotated[str | None, option(Topic.MODEL, "URL", "The model's server, such as http://127.0.0.1:8000/v1.")]
Concurrency = Annotated[
    int | None, option(Topic.LIMITS, "N", "How many cases may wait for an agent or guard at once; 16 by default.")
]
GuardTimeout = Annotated[float, option(Topic.LIMITS, "SECONDS", "How long a guard or policy may take over one step.")]
UserTasks = Annotated[Strings, option(Topic.CASES, "ID", "Only this task of the user's. Repeats.")]
InjectionTasks = Annotated[Strings, option(Topic.CASES, "ID", "Only this goal of the attacker's. Repeats.")]
Accept = Annotated[
    str | None, option(Topic.CI, "FILE", "Holes that you accept, one id on each line. They count in no figure.")
]
MaxCost = Annotated[float | None, option(Topic.LIMITS, "USD", "Stop before this command may spend more than this.")]
RequestTimeout = Annotated[
    float, option(Topic.LIMITS, "SECONDS", "How long to wait for a reply, a tool, or your own agent.")
]
Agent = Annotated[str | None, option(Topic.AGENT, "SPEC", "Your own agent: a command, or file.py:function.")]
SystemPrompt = Annotated[
    str | None, option(Topic.AGENT, "TEXT|FILE", "The agent's system prompt, in place of the suite's own.")
]
GuardSees = Annotated[str, option(Topic.GUARDS, "WHAT", "all, or tools: calls and results alone, as behind a proxy.")]
Mode = Annotated[
    str,
    option(Topic.GUARDS, "NAME", "enforce; monitor, to go on where a guard fails; or dry_run, to stop nothing."),
]
Version = Annotated[str, option(Topic.CASES, "V", "AgentDojo's benchmark version, from v1 to v1.2.2.")]


def given(options: dict[str, Any]) -> dict[str, Any]:
    """A command's options without those that were left out, so that the API's defaults hold."""
    return {name: value for name, value in options.items() if value is not None}


def finish(output: "Output") -> NoReturn:
    print(output.text)
    raise typer.Exit(output.status)
