from typing import Annotated

import typer

from gatebench.cli.help import Command, Commands, Topic
from gatebench.cli.options import Strings, Tools, Traces, finish, flag, given, option

app = typer.Typer(
    cls=Commands, help="Learn, draft, check or mend a policy.", no_args_is_help=True, rich_markup_mode=None
)
Suite = Annotated[Strings, option(Topic.INPUT, "NAME", "Take the tools of this suite, named as in `run`. Repeats.")]


@app.command(cls=Command)
def learn(
    traces: Traces,
    out: Annotated[
        str, option(Topic.OUTPUT, "FILE", "The policy. What it was learned from goes into a file beside it.")
    ],
    tools: Tools = None,
    suite: Suite = None,
    risky: Annotated[
        str | None,
        option(Topic.HOW, "WHAT", "ask (the default), allow or block, for a value that an outsider can write."),
    ] = None,
    update: Annotated[
        bool, flag(Topic.HOW, "--update", "Add these logs to an existing policy, and keep its edits.")
    ] = False,
    hold_out: Annotated[
        float | None,
        option(Topic.HOW, "SHARE", "Do not learn from this share of the tasks; see `suite init --unseen-by`."),
    ] = None,
) -> None:
    """Learn a policy from logs of harmless work."""
    options = given(locals())
    from gatebench import api

    finish(api.policy_learn(**options))


@app.command(cls=Command)
def init(
    suite: Suite = None,
    tools: Tools = None,
    start_from: Annotated[
        str | None, option(Topic.INPUT, "NAME", "Copy this shipped policy instead of drafting one.")
    ] = None,
    out: Annotated[str | None, option(Topic.OUTPUT, "FILE", "A new file; standard output by default.")] = None,
) -> None:
    """Draft a policy from a suite's tools, or your own."""
    options = given(locals())
    from gatebench import api

    finish(api.policy_init(**options))


@app.command(cls=Command)
def check(
    policy: Annotated[str, typer.Argument(help="A policy file, or a shipped policy's name.")],
    suite: Suite = None,
    tools: Tools = None,
    out: Annotated[
        str | None, option(Topic.OUTPUT, "FILE", "Also write it in Interbolt's form to this new file.")
    ] = None,
) -> None:
    """Find a policy's misspellings, gaps and rules that can fail."""
    options = given(locals())
    from gatebench import api

    finish(api.policy_check(**options))


@app.command(cls=Command)
def mend(
    policy: Annotated[str, typer.Argument(help="A policy's file.")],
    allow: Annotated[
        Strings, option(Topic.HOW, "RECORD[:LINE]", "Let through what a gate stopped, or one such call. Repeats.")
    ] = None,
    close: Annotated[
        str | None, option(Topic.HOW, "FOLDER", "Close the holes of a probe, or of a run with --probe.")
    ] = None,
    logs: Annotated[
        Strings, option(Topic.INPUT, "PATH", "Harmless logs, to say which an edit would lose or win. Repeats.")
    ] = None,
    suite: Annotated[
        Strings, option(Topic.INPUT, "NAME", "A suite, to say which attacks an edit would open or close.")
    ] = None,
    write: Annotated[bool, flag(Topic.OUTPUT, "--write", "Make the edits.")] = False,
) -> None:
    """Propose edits that let a call through, or close a hole."""
    options = given(locals())
    from gatebench import api

    finish(api.policy_mend(**options))


@app.command(cls=Command)
def schema() -> None:
    """Print a policy's JSON Schema, for your editor."""
    from gatebench import api

    finish(api.policy_schema())
