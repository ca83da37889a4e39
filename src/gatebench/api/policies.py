"""`gatebench policy init`, `policy check` and `policy schema`."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from gatebench.api.common import DONE, FAILED, Names, Output, PathLike, many, open_suites
from gatebench.errors import InputError
from gatebench.files import write_new
from gatebench.files.privacy import as_private_as
from gatebench.tools.finding import find_tools
from gatebench.trace import Tool


def _tools(suites: Sequence[str], tools: PathLike | None) -> dict[str, Sequence[Tool]]:
    found: dict[str, Sequence[Tool]] = {str(tools): find_tools(tools)} if tools else {}
    with ExitStack() as stack:
        return found | {name: suite.tools for name, suite in open_suites(stack, suites).items()}


def _merged(found: dict[str, Sequence[Tool]]) -> list[Tool]:
    return list({tool.name: tool for listed in found.values() for tool in listed}.values())


def _draft(tools: Sequence[Tool]) -> str:
    """What is learned from no log at all."""
    from gatebench.guards.learn.learning import Learned
    from gatebench.guards.learn.observing import Observer
    from gatebench.guards.learn.writing import DRAFTED, text_of

    (observer := Observer()).define(tools)
    return text_of(Learned([], observer.evidence().tools, "ask"), DRAFTED)


@as_private_as("suite", "tools", "start_from")
def policy_init(
    *,
    suite: Names = (),
    tools: PathLike | None = None,
    start_from: str | None = None,
    out: PathLike | None = None,
) -> Output:
    """Draft a short policy from the tools' definitions, or copy the shipped one `start_from`.

    `out` must be new; without it, the policy is the output's text. Raises InputError for bad input.
    """
    from gatebench.guards.policy.loading import open_policy

    if not (found := _tools(many(suite), tools)):
        raise InputError("give the tools with --suite or --tools")
    if start_from:
        if len(found) > 1:
            raise InputError("--start-from copies the policy of one --suite")
        file = open_policy(start_from, next(iter(found)))
        text, trust = file.standalone, file.trust_document
        if trust and not out:
            raise InputError(f'"{start_from}" has a trust file too, so give --out')
    else:
        text, trust = _draft(_merged(found)), None
    if not out:
        return Output(status=DONE, text=text.rstrip())
    path = Path(out)
    write_new({path: text, path.with_suffix(".trust.yaml"): trust.text() if trust else None})
    return Output(status=DONE, text=f"Written to {path}" + (", with its trust file" if trust else ""), path=path)


@as_private_as("policy")
def policy_check(
    policy: PathLike, *, suite: Names = (), tools: PathLike | None = None, out: PathLike | None = None
) -> Output:
    """Find what a policy gets wrong. `out` receives it in Interbolt's form, version 2.0.

    Without `suite` or `tools`, one in the namespace `agentdojo` is held against the shipped suite that has most of
    its tools. The status is 1 with findings. Raises InputError for a file that Interbolt could not load.
    """
    from gatebench.guards.policy.engine import NAMESPACE
    from gatebench.guards.policy.lint import lint
    from gatebench.guards.policy.loading import is_shipped, open_policy, shipped_suites
    from gatebench.guards.policy.names import misnamed
    from gatebench.report.policies import policy_findings

    name = str(policy)
    file = None if is_shipped(name) else open_policy(name, None)
    if out and not file:
        raise InputError("--out converts a file; `policy init --start-from` copies a shipped policy")
    given = _tools(many(suite), tools)
    is_own = file and not any(sink.startswith(f"{NAMESPACE}.") for sink in file.sinks.values())
    found = given or ({} if is_own else _tools(shipped_suites(), None))
    if file is None:
        findings = [one for key, listed in found.items() for one in lint(open_policy(name, key), listed, key)]
    else:
        if found and not given:
            best = min(found, key=lambda key: len(misnamed(file, found[key], key)))
            found = {best: found[best]}
        findings = lint(file, _merged(found), ", ".join(found))
    checked = [file] if file else [open_policy(name, key) for key in found]
    if out and file:
        write_new({Path(out): file.compiled})
    text = policy_findings(findings, list(found), checked, out)
    rows = [{"finding": one} for one in findings]
    return Output(status=FAILED if findings else DONE, text=text, tables={"findings": rows})


def policy_schema() -> Output:
    """Give the JSON Schema of a short policy, for an editor."""
    from gatebench.guards.policy.short.form import Policy

    return Output(status=DONE, text=json.dumps(Policy.model_json_schema(), indent=2))
