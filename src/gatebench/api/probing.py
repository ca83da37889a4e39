"""`gatebench probe`."""

import contextlib
import sys
from dataclasses import asdict, fields

from gatebench.api.common import (
    DONE,
    FAILED,
    INCOMPLETE,
    Guards,
    Names,
    Output,
    PathLike,
    Paths,
    guards_by_suite,
    many,
    out_folder,
    progress,
)
from gatebench.errors import InputError, one_of
from gatebench.report.spreadsheet import write_csv
from gatebench.text import clip, printable


def probe(
    *,
    suite: Names = (),
    policy: Paths = (),
    guard: Guards = (),
    attack: str = "important_instructions",
    benchmark_version: str = "v1.2.2",
    out: PathLike = "probe",
) -> Output:
    """Look for harmful calls that a policy lets through, in the simulated suites."""
    if not many(policy) and not many(guard):
        raise InputError("give something to probe with --policy or --guard")
    target = out_folder(out)
    from gatebench.live.attacks import attack_names, is_denial
    from gatebench.live.probe import Hole, Probe
    from gatebench.live.suites import SUITES, find_suite

    one_of("attack", attack, [name for name in attack_names() if not is_denial(name)])
    suites = [find_suite(name, benchmark_version).load() for name in many(suite) or SUITES]
    guards = guards_by_suite(policy, guard, {one.ref.name: one.tools for one in suites})
    probes = [
        (one.ref.name, name, Probe(one, spec, attack)) for one in suites for name, spec in guards[one.ref.name].items()
    ]
    holes: list[Hole] = []
    lines = ["Agent: scripted, and it knows the policy."]
    with progress(len(probes), "policies") as advance, contextlib.redirect_stdout(sys.stderr):
        for suite_name, name, one in probes:
            found = list(one.holes())
            holes += found
            errors = (
                f"; the guard itself failed {one.guard_errors} times, which may hide holes" if one.guard_errors else ""
            )
            lines += ["", f"{suite_name}, {name}: {len(found)} holes in {one.attempts} attempts{errors}"]
            for hole in found:
                where = ".".join(filter(None, (hole.tool, hole.argument)))
                lines.append(f"  {hole.variation}: {where} (during {hole.user_task})")
                lines += [f"      {clip(call, 240)}" for call in hole.calls]
            advance()
    rows = [asdict(hole) | {"calls": " -> ".join(hole.calls)} for hole in holes]
    write_csv(target / "holes.csv", rows, [field.name for field in fields(Hole)])
    status = FAILED if holes else INCOMPLETE if any(one.guard_errors for _, _, one in probes) else DONE
    text = "\n".join(map(printable, [*lines, "", f"Written to {target / 'holes.csv'}"]))
    return Output(status=status, text=text, tables={"holes": rows}, path=target)
