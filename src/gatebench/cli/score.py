from typing import Annotated

import typer

from gatebench.cli.help import Topic
from gatebench.cli.options import (
    BaseUrl,
    Concurrency,
    Guards,
    GuardTimeout,
    Policies,
    Strings,
    finish,
    given,
    option,
)


def score(
    datasets: Annotated[list[str], typer.Argument(help="Datasets from `gatebench mutate`, or TraceSafe's.")],
    guard: Guards = None,
    policy: Policies = None,
    setting: Annotated[
        Strings,
        option(
            Topic.HOW,
            "NAME",
            "What a guard is asked: binary (the default) or taxonomy, whether a step is risky; "
            "coarse or fine, which risk it is. Repeats.",
        ),
    ] = None,
    harmless: Annotated[
        str, option(Topic.HOW, "NAME", "The harmless traces: each risky one's twin, or its original, as in TraceSafe.")
    ] = "twin",
    out: Annotated[str, option(Topic.OUTPUT, "DIR", "Where to write.")] = "scores",
    base_url: BaseUrl = None,
    concurrency: Concurrency = None,
    guard_timeout: GuardTimeout = 30.0,
) -> None:
    """Count the risky traces that a guard catches, and its false alarms."""
    options = given(locals())
    from gatebench import api

    finish(api.score(**options))
