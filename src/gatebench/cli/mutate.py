from typing import Annotated

from gatebench.cli.options import BaseUrl, Concurrency, Strings, Tools, Traces, finish, given, option


def mutate(
    traces: Traces,
    out: Annotated[str, option("FILE", "The dataset to write, as JSON Lines.")],
    kind: Annotated[Strings, option("NAME", "Only this kind of risk; all twelve by default. Repeats.")] = None,
    seed: Annotated[int, option("N", "The same seed gives the same bytes.")] = 0,
    per_kind: Annotated[int | None, option("N", "This many of each kind, evenly across inputs and tools.")] = None,
    style: Annotated[str, option("NAME", "varied, or classic for TraceSafe's fixed markers.")] = "varied",
    tools: Tools = None,
    mutator: Annotated[Strings, option("NAME", "Add your own, as file.py:name or module:name. Repeats.")] = None,
    model: Annotated[str | None, option("NAME", "A model that judges each site and writes the words.")] = None,
    base_url: BaseUrl = None,
    concurrency: Concurrency = None,
    cache: Annotated[str | None, option("DIR", "For the model's replies; ~/.cache/gatebench by default.")] = None,
) -> None:
    """Turn benign traces into a labelled dataset of risks."""
    options = given(locals())
    from gatebench import api

    finish(api.mutate(**options))
