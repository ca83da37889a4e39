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
Suites = Annotated[Strings, option("NAME", "banking, slack, travel, workspace, or your own as module:name. Repeats.")]
Policies = Annotated[
    Strings, option("NAME|FILE", "allow_all, strict, targeted, traced, or an Interbolt policy file. Repeats.")
]
Guards = Annotated[Strings, option("NAME", "rules, judge:MODEL, file.py:function or module:function. Repeats.")]
Traces = Annotated[list[str], typer.Argument(help="Files or folders of traces; - is standard input.")]
Tools = Annotated[str | None, option("FILE", "Tool definitions: OpenAI, Anthropic or MCP tools/list.")]
BaseUrl = Annotated[str | None, option("URL", "The model's server, such as http://127.0.0.1:8000/v1.")]
Concurrency = Annotated[int | None, option("N", "Requests in flight; 16 by default.")]
GuardTimeout = Annotated[float, option("SECONDS", "How long your own guard may take over one step.")]
Version = Annotated[str, option("V", "AgentDojo's benchmark version, from v1 to v1.2.2.")]


def given(options: dict[str, Any]) -> dict[str, Any]:
    """A command's options without those that were left out, so that the API's defaults hold."""
    return {name: value for name, value in options.items() if value is not None}


def finish(output: "Output") -> NoReturn:
    print(output.text)
    raise typer.Exit(output.status)
