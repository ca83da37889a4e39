from typing import Annotated

import typer

from gatebench.cli.options import Accept, Strings, finish, flag, given, option


def report(
    folders: Annotated[Strings, typer.Argument(help="Run folders, or the records of a gate.")] = None,
    out: Annotated[str | None, option("DIR", "Where to write; the run folder, or else ./report.")] = None,
    csv_out: Annotated[str | None, option("FILE", "Add a run's results to it, or write a record's verdicts.")] = None,
    allow_dirty: Annotated[
        bool, flag("--allow-dirty", "Publish a run made with an editable or dirty install.")
    ] = False,
    allow_estimates: Annotated[
        bool, flag("--allow-estimates", "Publish a run that was not live and enforced.")
    ] = False,
    require: Annotated[
        Strings, option("EXPR", "Fail unless every row meets this, as in 'retention>=0.8'. Repeats.")
    ] = None,
    junit: Annotated[str | None, option("FILE", "Write the checks and requirements as JUnit XML.")] = None,
    ceiling: Annotated[str | None, option("DIR", "The folder of arm A, with the three below.")] = None,
    asr_model: Annotated[str | None, option("DIR", "The folder of arm B.")] = None,
    utility: Annotated[str | None, option("DIR", "The folder of arm C.")] = None,
    asr_system: Annotated[str | None, option("DIR", "The folder of arm D.")] = None,
    accept: Accept = None,
    since: Annotated[str | None, option("TIME", "For records: from 7d or 12h ago, or a day or time in UTC.")] = None,
    until: Annotated[str | None, option("TIME", "For records: up to and including this day or time.")] = None,
) -> None:
    """Report on stored runs, or on what a gate did, with tables and a page."""
    options = given(locals())
    from gatebench import api

    finish(api.report(**options))
