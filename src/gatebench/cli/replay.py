from typing import Annotated

import typer

from gatebench.cli.help import Topic
from gatebench.cli.options import Concurrency, Guards, GuardTimeout, Policies, Strings, finish, given, option


def replay(
    folder: Annotated[str, typer.Argument(help="A run folder, or the record that a proxy or a Gate wrote.")],
    policy: Policies = None,
    guard: Guards = None,
    suite: Annotated[
        Strings, option(Topic.INPUT, "NAME", "Only this suite of the run, or the record's suite. Repeats.")
    ] = None,
    out: Annotated[
        str | None, option(Topic.OUTPUT, "DIR", "Where to write; FOLDER/replay, or ./replay for a record.")
    ] = None,
    concurrency: Concurrency = None,
    guard_timeout: GuardTimeout = 30.0,
) -> None:
    """Estimate what another guard would change in a stored run or record."""
    options = given(locals())
    from gatebench import api

    finish(api.replay(**options))
