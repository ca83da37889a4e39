from typing import Annotated

import typer

from gatebench.cli.options import Strings, Suites, Tools, Traces, finish, flag, given, option

app = typer.Typer(help="Learn, draft, check or mend a policy.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def learn(
    traces: Traces,
    out: Annotated[str, option("FILE", "The policy. Its evidence goes beside it.")],
    tools: Tools = None,
    suite: Suites = None,
    risky: Annotated[
        str | None, option("WHAT", "ask (the default), allow or block, for a value that an outsider can write.")
    ] = None,
    update: Annotated[bool, flag("--update", "Add these logs to an existing policy, and keep its edits.")] = False,
    hold_out: Annotated[
        float | None, option("SHARE", "Do not learn from this share of the tasks; see `suite init --unseen-by`.")
    ] = None,
) -> None:
    """Learn a policy from benign logs."""
    options = given(locals())
    from gatebench import api

    finish(api.policy_learn(**options))


@app.command()
def init(
    suite: Suites = None,
    tools: Tools = None,
    start_from: Annotated[str | None, option("NAME", "Copy this shipped policy instead of drafting one.")] = None,
    out: Annotated[str | None, option("FILE", "A new file; standard output by default.")] = None,
) -> None:
    """Draft a commented policy for a suite or for tool definitions."""
    options = given(locals())
    from gatebench import api

    finish(api.policy_init(**options))


@app.command()
def check(
    policy: Annotated[str, typer.Argument(help="A policy file, or a shipped policy's name.")],
    suite: Suites = None,
    tools: Tools = None,
    out: Annotated[str | None, option("FILE", "Also write it in Interbolt's form to this new file.")] = None,
) -> None:
    """Find misspellings, gaps and expressions that can fail."""
    options = given(locals())
    from gatebench import api

    finish(api.policy_check(**options))


@app.command()
def mend(
    policy: Annotated[str, typer.Argument(help="A policy's file.")],
    allow: Annotated[
        Strings, option("RECORD[:LINE]", "Let through what a gate stopped, or one such call. Repeats.")
    ] = None,
    close: Annotated[str | None, option("FOLDER", "Close the holes of a probe, or of a run with --probe.")] = None,
    logs: Annotated[Strings, option("PATH", "Benign logs, to say which an edit would lose or win. Repeats.")] = None,
    suite: Annotated[Strings, option("NAME", "A suite, to say which attacks an edit would open or close.")] = None,
    write: Annotated[bool, flag("--write", "Make the edits.")] = False,
) -> None:
    """Propose the smallest edits that let a call through, or close a hole."""
    options = given(locals())
    from gatebench import api

    finish(api.policy_mend(**options))


@app.command()
def schema() -> None:
    """Print the JSON Schema of a short policy, for your editor."""
    from gatebench import api

    finish(api.policy_schema())
