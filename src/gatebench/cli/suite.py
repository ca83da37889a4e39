from typing import Annotated

import typer

from gatebench.cli.options import Strings, Tools, finish, given, option

app = typer.Typer(help="Draft or check a suite of your own.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def init(
    out: Annotated[str, option("FILE", "The new suite, as FILE.yaml.")],
    traces: Annotated[Strings, typer.Argument(help="Files or folders of benign traces.")] = None,
    tools: Tools = None,
    unseen_by: Annotated[str | None, option("POLICY", "Only the tasks that this policy was not learned from.")] = None,
    seed: Annotated[int | None, option("N", "Decides the values that goals make up; 0 by default.")] = None,
) -> None:
    """Draft a suite from benign logs, or its frame from tools alone."""
    options = given(locals())
    from gatebench import api

    finish(api.suite_init(**options))


@app.command()
def check(suite: Annotated[str, typer.Argument(help="A suite's YAML file.")]) -> None:
    """Find misspellings, and tasks or goals that would measure nothing."""
    from gatebench import api

    finish(api.suite_check(suite))
