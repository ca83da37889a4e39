from typing import Annotated

from gatebench.cli.help import Topic
from gatebench.cli.options import Tools, Traces, finish, given, option


def traces(
    traces: Traces,
    tools: Tools = None,
    out: Annotated[
        str | None, option(Topic.OUTPUT, "FILE", "Write the traces in one plain format, as JSON Lines.")
    ] = None,
) -> None:
    """Show what is understood of your logs."""
    options = given(locals())
    from gatebench import api

    finish(api.traces(**options))
