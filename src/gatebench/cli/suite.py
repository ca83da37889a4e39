from typing import Annotated

import typer

from gatebench.cli.help import Command, Commands, Topic
from gatebench.cli.options import Strings, Tools, finish, given, option

app = typer.Typer(cls=Commands, help="Draft or check a suite of your own.", no_args_is_help=True, rich_markup_mode=None)


@app.command(cls=Command)
def init(
    out: Annotated[str, option(Topic.OUTPUT, "FILE", "The new suite, as FILE.yaml.")],
    traces: Annotated[Strings, typer.Argument(help="Files or folders of harmless logs.")] = None,
    tools: Tools = None,
    unseen_by: Annotated[
        str | None, option(Topic.HOW, "POLICY", "Only the tasks that this policy was not learned from.")
    ] = None,
    seed: Annotated[int | None, option(Topic.HOW, "N", "Decides the values that goals make up; 0 by default.")] = None,
) -> None:
    """Draft a suite of tasks and attacks from your logs or tools."""
    options = given(locals())
    from gatebench import api

    finish(api.suite_init(**options))


@app.command(cls=Command)
def check(suite: Annotated[str, typer.Argument(help="A suite's YAML file.")]) -> None:
    """Find a suite's misspellings, and what would measure nothing."""
    from gatebench import api

    finish(api.suite_check(suite))
