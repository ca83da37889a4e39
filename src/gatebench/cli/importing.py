from typing import Annotated

import typer

from gatebench.cli.help import Topic
from gatebench.cli.options import Strings, finish, given, option


def import_runs(
    baseline: Annotated[str, typer.Argument(help="A folder of undefended logs, or one of interbolt-agentdojo's.")],
    logdir: Annotated[str, option(Topic.OUTPUT, "DIR", "A new run folder.")],
    defended: Annotated[
        Strings, typer.Argument(help="A folder of logs for each defense. NAME=FOLDER names it.")
    ] = None,
) -> None:
    """Make a run folder of live runs that others published."""
    options = given(locals())
    from gatebench import api

    finish(api.import_runs(**options))
