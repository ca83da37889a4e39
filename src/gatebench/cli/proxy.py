from typing import Annotated, Any

import typer

from gatebench.cli.help import Topic
from gatebench.cli.options import GuardTimeout, Mode, Strings, option
from gatebench.errors import InputError


def proxy(
    command: Annotated[Strings, typer.Argument(help="Starts the MCP server. Put -- before it.")] = None,
    config: Annotated[
        str | None, option(Topic.INPUT, "FILE", "Several servers, as an MCP client lists them, in place of COMMAND.")
    ] = None,
    policy: Annotated[
        Strings, option(Topic.GUARDS, "FILE|NAME", "A policy's file, or a shipped one with --suite.")
    ] = None,
    guard: Annotated[
        Strings, option(Topic.GUARDS, "NAME", "Any guard that `run` takes, as a further layer. Repeats.")
    ] = None,
    suite: Annotated[str | None, option(Topic.GUARDS, "NAME", "The suite whose shipped policy is meant.")] = None,
    mode: Mode = "enforce",
    record: Annotated[str | None, option(Topic.OUTPUT, "FILE", "Add each step and verdict to this file.")] = None,
    request: Annotated[
        str | None, option(Topic.GUARDS, "TEXT", "What the user asked for, which a proxy cannot see.")
    ] = None,
    guard_timeout: GuardTimeout = 30.0,
    request_timeout: Annotated[
        float, option(Topic.LIMITS, "SECONDS", "How long to wait for a server, or an approval.")
    ] = 300.0,
) -> None:
    """Put a guard in front of your MCP servers.

    Your agent starts this command in their place. It serves MCP on standard input and output.
    """
    options: dict[str, Any] = {**locals(), "command": command or ()}
    options["policy"], *more = options["policy"] or [None]
    if more:  # it repeats in other commands, and here the last must not silently win
        raise InputError("a proxy has one policy: give --policy once")
    from gatebench.integrations.proxy import serve  # not through gatebench.api, which is slow to import

    serve(**options)
