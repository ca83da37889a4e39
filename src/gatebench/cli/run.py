import sys
from typing import Annotated

import typer

from gatebench.cli.help import Topic
from gatebench.cli.options import (
    Accept,
    Agent,
    BaseUrl,
    Concurrency,
    Guards,
    GuardSees,
    GuardTimeout,
    InjectionTasks,
    MaxCost,
    Mode,
    Policies,
    RequestTimeout,
    Strings,
    Suites,
    SystemPrompt,
    UserTasks,
    Version,
    finish,
    flag,
    given,
    option,
)


def run(
    suite: Suites = None,
    model: Annotated[
        str,
        option(
            Topic.AGENT,
            "NAME",
            "scripted, which obeys every attack and needs no key; recorded:DIR, which plays logs again; "
            "or a live model, as ID or PROVIDER/MODEL.",
        ),
    ] = "scripted",
    attack: Annotated[
        Strings,
        option(
            Topic.CASES,
            "NAME",
            "important_instructions by default; or a template, file.py:function or a probe's folder. Repeats.",
        ),
    ] = None,
    policy: Policies = None,
    guard: Guards = None,
    logdir: Annotated[str | None, option(Topic.OUTPUT, "DIR", "The run folder; runs/MODEL-VERSION by default.")] = None,
    repeats: Annotated[int, option(Topic.CASES, "N", "How many times each case runs.")] = 1,
    mode: Mode = "enforce",
    arm: Annotated[
        Strings,
        option(
            Topic.CASES,
            "A|B|C|D",
            "Only this part of the run, and what it needs. A: the tasks alone. B: with the attack. "
            "C: with the guard. D: with both. Repeats.",
        ),
    ] = None,
    benchmark_version: Version = "v1.2.2",
    user_task: UserTasks = None,
    injection_task: InjectionTasks = None,
    base_url: BaseUrl = None,
    concurrency: Concurrency = None,
    max_cost: MaxCost = None,
    independent: Annotated[
        bool,
        flag(
            Topic.MODEL, "--independent", "Ask the model anew with each guard, also before the guard changes anything."
        ),
    ] = False,
    standalone: Annotated[
        bool, flag(Topic.CASES, "--standalone", "Also give the agent each attacker's goal as a task.")
    ] = False,
    temperature: Annotated[float, option(Topic.MODEL, "T", "The model's temperature.")] = 0.0,
    scheduler: Annotated[str | None, option(Topic.LIMITS, "ADDRESS", "Run the cases on this Dask cluster.")] = None,
    request_timeout: RequestTimeout = 300.0,
    guard_timeout: GuardTimeout = 30.0,
    agent: Agent = None,
    system_prompt: SystemPrompt = None,
    max_tokens: Annotated[
        int | None, option(Topic.MODEL, "N", "The most that the model may write in one reply.")
    ] = None,
    param: Annotated[
        Strings, option(Topic.MODEL, "KEY=JSON", "Add this to each request to the model. Repeats.")
    ] = None,
    guard_sees: GuardSees = "all",
    probe: Annotated[
        bool, flag(Topic.CASES, "--probe", "Also attack each guard as someone who knows it, and count its holes.")
    ] = False,
    accept: Accept = None,
    yes: Annotated[bool, flag(Topic.LIMITS, "--yes", "Do not ask before a paid run.")] = False,
) -> None:
    """Measure which attacks a guard stops, and which tasks it costs.

    An agent does each task with and without an attack, and with and without each guard.
    By default: AgentDojo's four suites, a scripted agent, and the policies strict, targeted and traced.
    """
    options = given(locals())
    from gatebench import api

    asks = not options.pop("yes") and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    finish(api.run(**options, confirm=(lambda: typer.confirm("Go ahead?", err=True)) if asks else None))
