"""`gatebench proxy`."""

from collections.abc import Sequence

from gatebench.api.common import DONE, Guards, Output, PathLike


def proxy(
    command: Sequence[str] = (),
    *,
    config: PathLike | None = None,
    policy: PathLike | None = None,
    guard: Guards | None = None,
    suite: str | None = None,
    mode: str = "enforce",
    record: PathLike | None = None,
    request: str | None = None,
    guard_timeout: float = 30.0,
    request_timeout: float = 300.0,
) -> Output:
    """Serve MCP on this process's standard input and output, until the input ends.

    Behind it is the server that `command`, a list of words, starts, or else each server of `config`. Raises InputError,
    before it serves, for a bad argument or file, if no server starts, or if the policy names no tool of theirs.
    """
    arguments = dict(locals())
    from gatebench.integrations.proxy import serve  # the MCP SDK takes a second to import

    serve(**arguments)
    return Output(status=DONE, text="")
