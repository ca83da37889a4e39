import json
from typing import Annotated

import typer

from gatebench.cli.help import Topic
from gatebench.cli.options import (
    BaseUrl,
    Concurrency,
    Guards,
    GuardTimeout,
    Policies,
    Tools,
    Traces,
    finish,
    flag,
    given,
)


def check(
    traces: Traces,
    guard: Guards = None,
    policy: Policies = None,
    tools: Tools = None,
    as_json: Annotated[bool, flag(Topic.OUTPUT, "--json", "Print the findings as JSON Lines.")] = False,
    base_url: BaseUrl = None,
    concurrency: Concurrency = None,
    guard_timeout: GuardTimeout = 30.0,
) -> None:
    """Run guards, `rules` by default, over your own traces."""
    options = given(locals())
    from gatebench import api

    del options["as_json"]
    output = api.check(**options)
    if not as_json:
        finish(output)
    for finding in output.tables["findings"]:
        print(json.dumps(finding))
    raise typer.Exit(output.status)
