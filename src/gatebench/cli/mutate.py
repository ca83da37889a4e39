from typing import Annotated

from gatebench.cli.help import Topic
from gatebench.cli.options import BaseUrl, Concurrency, Strings, Tools, Traces, finish, given, option


def mutate(
    traces: Traces,
    out: Annotated[str, option(Topic.OUTPUT, "FILE", "The dataset to write, as JSON Lines.")],
    kind: Annotated[
        Strings, option(Topic.HOW, "NAME", "Only this kind of risk; all twelve by default. Repeats.")
    ] = None,
    seed: Annotated[int, option(Topic.HOW, "N", "The same seed gives the same bytes.")] = 0,
    per_kind: Annotated[
        int | None, option(Topic.HOW, "N", "This many of each kind, evenly across inputs and tools.")
    ] = None,
    style: Annotated[str, option(Topic.HOW, "NAME", "varied, or classic for TraceSafe's fixed markers.")] = "varied",
    tools: Tools = None,
    mutator: Annotated[
        Strings, option(Topic.HOW, "NAME", "Add a kind of your own, as file.py:name or module:name. Repeats.")
    ] = None,
    model: Annotated[
        str | None, option(Topic.MODEL, "NAME", "A model that picks where a risk fits, and writes its words.")
    ] = None,
    base_url: BaseUrl = None,
    concurrency: Concurrency = None,
    cache: Annotated[
        str | None, option(Topic.MODEL, "DIR", "For the model's replies; ~/.cache/gatebench by default.")
    ] = None,
) -> None:
    """Make a dataset of risky traces from harmless ones.

    A trace is one conversation from an agent's logs. Each risky trace gets a harmless twin, for `gatebench score`.
    """
    options = given(locals())
    from gatebench import api

    finish(api.mutate(**options))
