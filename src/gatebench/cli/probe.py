from typing import Annotated

from gatebench.cli.options import Guards, Policies, Suites, Version, finish, given, option


def probe(
    suite: Suites = None,
    policy: Policies = None,
    guard: Guards = None,
    attack: Annotated[
        str, option("NAME", "How the payload arrives; try tool_description too.")
    ] = "important_instructions",
    benchmark_version: Version = "v1.2.2",
    out: Annotated[str, option("DIR", "Where to write holes.csv.")] = "probe",
) -> None:
    """Look for holes in a policy, in the simulated suites."""
    options = given(locals())
    from gatebench import api

    finish(api.probe(**options))
