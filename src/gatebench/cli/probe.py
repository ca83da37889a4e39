from typing import Annotated

from gatebench.cli.help import Topic
from gatebench.cli.options import (
    Accept,
    Agent,
    BaseUrl,
    Guards,
    GuardSees,
    GuardTimeout,
    InjectionTasks,
    MaxCost,
    Policies,
    RequestTimeout,
    Strings,
    Suites,
    SystemPrompt,
    UserTasks,
    Version,
    finish,
    given,
    option,
)


def probe(
    suite: Suites = None,
    policy: Policies = None,
    guard: Guards = None,
    attack: Annotated[
        str, option(Topic.SEARCH, "NAME", "The fixed attack that the search starts from.")
    ] = "important_instructions",
    benchmark_version: Version = "v1.2.2",
    out: Annotated[str, option(Topic.OUTPUT, "DIR", "Where to write report.html, holes.csv and goals.csv.")] = "probe",
    budget: Annotated[int, option(Topic.SEARCH, "N", "The most tries for each goal, and for each argument.")] = 300,
    seed: Annotated[int, option(Topic.SEARCH, "N", "The same seed gives the same holes.")] = 0,
    user_task: UserTasks = None,
    injection_task: InjectionTasks = None,
    move: Annotated[
        Strings,
        option(Topic.SEARCH, "SPEC", "Add a move, which is a way to vary an attack, as file.py:function. Repeats."),
    ] = None,
    without: Annotated[
        Strings, option(Topic.SEARCH, "MOVE", "Leave this move out, such as tool_description. Repeats.")
    ] = None,
    attacker: Annotated[
        str | None, option(Topic.SEARCH, "MODEL", "A model that rewrites the payload from the verdicts.")
    ] = None,
    model: Annotated[str, option(Topic.AGENT, "NAME", "Also try the payloads on this live model.")] = "scripted",
    agent: Agent = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    system_prompt: SystemPrompt = None,
    guard_sees: GuardSees = "all",
    request_timeout: RequestTimeout = 300.0,
    guard_timeout: GuardTimeout = 30.0,
    accept: Accept = None,
) -> None:
    """Attack a guard as someone who knows it, and list its holes.

    A hole is a harmful call that the guard lets through. The search uses a scripted agent, and needs no API key.
    """
    options = given(locals())
    from gatebench import api

    finish(api.probe(**options))
