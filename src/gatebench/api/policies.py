"""`gatebench policy init` and `gatebench policy check`."""

from collections.abc import Sequence
from pathlib import Path

from gatebench.api.common import DONE, FAILED, Names, Output, PathLike, many
from gatebench.errors import InputError
from gatebench.files import write_text
from gatebench.formats.definitions import read_tools
from gatebench.text import printable
from gatebench.trace import Tool


def _tools(suites: Sequence[str], tools: PathLike | None) -> dict[str, Sequence[Tool]]:
    found: dict[str, Sequence[Tool]] = {str(tools): read_tools(str(tools))} if tools else {}
    for name in suites:
        from gatebench.live.suites import VERSIONS, find_suite

        ref = find_suite(name, VERSIONS[-1])
        found[ref.name] = ref.load().tools
    return found


def _merged(found: dict[str, Sequence[Tool]]) -> list[Tool]:
    return list({tool.name: tool for listed in found.values() for tool in listed}.values())


def _write_new(path: Path, text: str) -> None:
    if path.exists():
        raise InputError(f"{path}: exists already; name a new file")
    write_text(path, text)


def policy_init(
    *,
    suite: Names = (),
    tools: PathLike | None = None,
    start_from: str | None = None,
    out: PathLike | None = None,
) -> Output:
    """Draft a commented policy, or copy the shipped one `start_from`. Without `out`, it is the output's text."""
    from gatebench.guards.policy.draft import draft
    from gatebench.guards.policy.loading import open_policy

    if not (found := _tools(many(suite), tools)):
        raise InputError("give the tools with --suite or --tools")
    trust = None
    if start_from:
        if len(found) > 1:
            raise InputError("--start-from copies the policy of one --suite")
        file = open_policy(start_from, next(iter(found)))
        text, trust = file.document.text(), file.trust_document
        if trust and not out:
            raise InputError(f'"{start_from}" has a trust file too, so give --out')
    else:
        text = draft(_merged(found), ", ".join(found))
    if not out:
        return Output(status=DONE, text=text.rstrip())
    path = Path(out)
    _write_new(path, text)
    if trust:
        _write_new(path.with_suffix(".trust.yaml"), trust.text())
    return Output(status=DONE, text=f"Written to {path}" + (", with its trust file" if trust else ""), path=path)


def policy_check(
    policy: PathLike, *, suite: Names = (), tools: PathLike | None = None, out: PathLike | None = None
) -> Output:
    """Find what a policy gets wrong. `out` receives it as version 2.0.

    Without `suite` or `tools`, it is held against the shipped suite that has most of its tools.
    """
    from gatebench.guards.policy.lint import lint
    from gatebench.guards.policy.loading import is_shipped, open_policy, shipped_suites

    name = str(policy)
    file = None if is_shipped(name) else open_policy(name, None)
    if out and not file:
        raise InputError("--out converts a file; `policy init --start-from` copies a shipped policy")
    given = _tools(many(suite), tools)
    found = given or _tools(shipped_suites(), None)
    if file is None:
        findings = [one for key, listed in found.items() for one in lint(open_policy(name, key), listed, key)]
    else:
        if not given:
            best = min(found, key=lambda key: len(file.misnamed(found[key], key)))
            found = {best: found[best]}
        findings = lint(file, _merged(found), ", ".join(found))
    lines = [*findings, f"{len(findings)} findings against {', '.join(found)}."]
    if out and file:
        _write_new(Path(out), file.guard.text)
        lines.append(f"Written as version 2.0 to {out}")
    elif file and file.was_version_1:
        lines.append("This is a version 1.0 policy. gatebench reads it; --out FILE writes it as 2.0 for Interbolt.")
    rows = [{"finding": one} for one in findings]
    return Output(status=FAILED if findings else DONE, text="\n".join(map(printable, lines)), tables={"findings": rows})
