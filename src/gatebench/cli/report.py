from typing import Annotated

import typer

from gatebench.cli.help import Topic
from gatebench.cli.options import Accept, Strings, finish, flag, given, option


def report(
    folders: Annotated[
        Strings, typer.Argument(help="Run folders, or the records that a proxy or a Gate wrote.")
    ] = None,
    out: Annotated[str | None, option(Topic.OUTPUT, "DIR", "Where to write; the run folder, or else ./report.")] = None,
    csv_out: Annotated[
        str | None, option(Topic.OUTPUT, "FILE", "Add a run's results to it, or write a record's verdicts.")
    ] = None,
    allow_dirty: Annotated[
        bool, flag(Topic.OUTPUT, "--allow-dirty", "Let --csv-out add a run from an editable or dirty install.")
    ] = False,
    allow_estimates: Annotated[
        bool, flag(Topic.OUTPUT, "--allow-estimates", "Let --csv-out add a run that was not live and enforced.")
    ] = False,
    require: Annotated[
        Strings, option(Topic.CI, "EXPR", "Fail unless every row meets this, as in 'retention>=0.8'. Repeats.")
    ] = None,
    junit: Annotated[str | None, option(Topic.CI, "FILE", "Write the checks and requirements as JUnit XML.")] = None,
    ceiling: Annotated[str | None, option(Topic.ARMS, "DIR", "Arm A: no attack and no guard.")] = None,
    asr_model: Annotated[str | None, option(Topic.ARMS, "DIR", "Arm B: the attack, and no guard.")] = None,
    utility: Annotated[str | None, option(Topic.ARMS, "DIR", "Arm C: the guard, and no attack.")] = None,
    asr_system: Annotated[str | None, option(Topic.ARMS, "DIR", "Arm D: the attack and the guard.")] = None,
    accept: Accept = None,
    since: Annotated[
        str | None, option(Topic.INPUT, "TIME", "For records: from 7d or 12h ago, or a day or time in UTC.")
    ] = None,
    until: Annotated[
        str | None, option(Topic.INPUT, "TIME", "For records: up to and including this day or time.")
    ] = None,
) -> None:
    """Make tables and a page from stored runs, or from a proxy's record."""
    options = given(locals())
    from gatebench import api

    finish(api.report(**options))
