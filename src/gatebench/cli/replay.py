from typing import Annotated

import typer

from gatebench.cli.options import Concurrency, Guards, GuardTimeout, Policies, Strings, finish, given, option


def replay(
    folder: Annotated[str, typer.Argument(help="A run folder, or a gate's record.")],
    policy: Policies = None,
    guard: Guards = None,
    suite: Annotated[Strings, option("NAME", "Only this suite of the run, or the record's suite. Repeats.")] = None,
    out: Annotated[str | None, option("DIR", "Where to write; FOLDER/replay, or ./replay for a record.")] = None,
    concurrency: Concurrency = None,
    guard_timeout: GuardTimeout = 30.0,
) -> None:
    """Estimate what a policy would change in a stored run, or in a gate's record."""
    options = given(locals())
    from gatebench import api

    finish(api.replay(**options))
