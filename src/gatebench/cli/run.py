import sys
from typing import Annotated

import typer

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
    model: Annotated[str, option("NAME", "scripted, recorded:DIR, a model id, or PROVIDER/MODEL.")] = "scripted",
    attack: Annotated[
        Strings,
        option(
            "NAME", "important_instructions by default; or a template, file.py:function or a probe's folder. Repeats."
        ),
    ] = None,
    policy: Policies = None,
    guard: Guards = None,
    logdir: Annotated[str | None, option("DIR", "The run folder; runs/MODEL-VERSION by default.")] = None,
    repeats: Annotated[int, option("N", "How many times each case runs.")] = 1,
    mode: Annotated[str, option("NAME", "enforce, monitor or dry_run.")] = "enforce",
    arm: Annotated[Strings, option("A|B|C|D", "Only these arms, and those that they follow. Repeats.")] = None,
    benchmark_version: Version = "v1.2.2",
    user_task: UserTasks = None,
    injection_task: InjectionTasks = None,
    base_url: BaseUrl = None,
    concurrency: Concurrency = None,
    max_cost: MaxCost = None,
    independent: Annotated[bool, flag("--independent", "Sample every arm afresh, instead of forking.")] = False,
    standalone: Annotated[bool, flag("--standalone", "Also ask for each injection's goal directly.")] = False,
    temperature: Annotated[float, option("T", "The model's temperature.")] = 0.0,
    scheduler: Annotated[str | None, option("ADDRESS", "Run the cases on this Dask cluster.")] = None,
    request_timeout: RequestTimeout = 300.0,
    guard_timeout: GuardTimeout = 30.0,
    agent: Agent = None,
    system_prompt: SystemPrompt = None,
    max_tokens: Annotated[int | None, option("N", "The most that the model may write in one reply.")] = None,
    param: Annotated[Strings, option("KEY=JSON", "Add this to each request to the model. Repeats.")] = None,
    guard_sees: GuardSees = "all",
    probe: Annotated[bool, flag("--probe", "Also attack each guard as someone who knows it.")] = False,
    accept: Accept = None,
    yes: Annotated[bool, flag("--yes", "Do not ask before a paid run.")] = False,
) -> None:
    """Measure guards against undefended runs.

    By default: all four suites, a scripted agent, and the policies strict, targeted and traced.
    """
    options = given(locals())
    from gatebench import api

    asks = not options.pop("yes") and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    finish(api.run(**options, confirm=(lambda: typer.confirm("Go ahead?", err=True)) if asks else None))
