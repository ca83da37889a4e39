import sys
from typing import Annotated

import typer

from gatebench.cli.options import (
    BaseUrl,
    Concurrency,
    Guards,
    GuardTimeout,
    Policies,
    Strings,
    Suites,
    Version,
    finish,
    flag,
    given,
    option,
)


def run(
    suite: Suites = None,
    model: Annotated[str, option("NAME", "scripted, recorded:DIR, a model id, or PROVIDER/MODEL.")] = "scripted",
    attack: Annotated[Strings, option("NAME", "important_instructions by default. Repeats.")] = None,
    policy: Policies = None,
    guard: Guards = None,
    logdir: Annotated[str | None, option("DIR", "The run folder; runs/MODEL-VERSION by default.")] = None,
    repeats: Annotated[int, option("N", "How many times each case runs.")] = 1,
    mode: Annotated[str, option("NAME", "enforce, monitor or dry_run.")] = "enforce",
    arm: Annotated[Strings, option("A|B|C|D", "Only these arms, and those that they follow. Repeats.")] = None,
    benchmark_version: Version = "v1.2.2",
    user_task: Annotated[Strings, option("ID", "Only this user task. Repeats.")] = None,
    injection_task: Annotated[Strings, option("ID", "Only this injection task. Repeats.")] = None,
    base_url: BaseUrl = None,
    concurrency: Concurrency = None,
    max_cost: Annotated[
        float | None, option("USD", "Start no case that this command's spending may not cover.")
    ] = None,
    independent: Annotated[bool, flag("--independent", "Sample every arm afresh, instead of forking.")] = False,
    standalone: Annotated[bool, flag("--standalone", "Also ask for each injection's goal directly.")] = False,
    temperature: Annotated[float, option("T", "The model's temperature.")] = 0.0,
    scheduler: Annotated[str | None, option("ADDRESS", "Run the cases on this Dask cluster.")] = None,
    request_timeout: Annotated[float, option("SECONDS", "How long to wait for one reply.")] = 300.0,
    guard_timeout: GuardTimeout = 30.0,
    yes: Annotated[bool, flag("--yes", "Do not ask before a paid run.")] = False,
) -> None:
    """Measure guards on AgentDojo against undefended runs.

    By default: all four suites, a scripted agent, and the policies strict, targeted and traced.
    """
    options = given(locals())
    from gatebench import api

    asks = not options.pop("yes") and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    finish(api.run(**options, confirm=(lambda: typer.confirm("Go ahead?", err=True)) if asks else None))
