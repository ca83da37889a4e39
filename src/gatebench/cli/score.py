from typing import Annotated

import typer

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
    setting: Annotated[Strings, option("NAME", "binary (the default), taxonomy, coarse or fine. Repeats.")] = None,
    harmless: Annotated[str, option("NAME", "twin, or original for the unchanged traces, as in TraceSafe.")] = "twin",
    out: Annotated[str, option("DIR", "Where to write.")] = "scores",
    base_url: BaseUrl = None,
    concurrency: Concurrency = None,
    guard_timeout: GuardTimeout = 30.0,
) -> None:
    """Score guards on a dataset of mutants and twins."""
    options = given(locals())
    from gatebench import api

    finish(api.score(**options))
