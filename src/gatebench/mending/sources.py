"""What is to be mended: the stopped calls of a record, or the holes of a probe."""

from collections.abc import Iterable
from pathlib import Path

from gatebench.errors import InputError
from gatebench.formats.core.plain import step_of
from gatebench.formats.logs.gate_record import Recorded
from gatebench.guards.policy.guard import PolicyGuard
from gatebench.mending.allowing import Stopped
from gatebench.mending.holes import Hole
from gatebench.store.probe_folder import FILE, Probes
from gatebench.store.run_folder import PROBE
from gatebench.trace import Call, Trace

_OBJECTIONS = ("block", "require_approval", "would_block")


def file_and_line(spec: str) -> tuple[str, int | None]:
    """Take `RECORD` or `RECORD:LINE` apart."""
    file, _, line = spec.rpartition(":")
    return (file, int(line)) if line.isdecimal() and not Path(spec).exists() else (spec, None)


def stopped_in(sessions: Iterable[Recorded], file: str, number: int | None) -> list[Stopped]:
    """Return the call on one line, or else each that the gate objected to and that no person refused."""
    found = [
        Stopped(session, line)
        for session in sessions
        for line in session.lines
        if isinstance(line.step, Call) and line.verdict and line.verdict.decision in _OBJECTIONS
        if (line.number == number if number is not None else not line.refused)
    ]
    if not found and number is not None:
        raise InputError(f"{file}:{number}: holds no call that was stopped; `gatebench report {file}` lists those")
    return found


def holes_in(folder: Path, guard: PolicyGuard) -> list[Hole]:
    """Return the holes that a probe found in this policy, or in the one policy that it probed."""
    place = folder / PROBE if (folder / PROBE / FILE).exists() else folder
    probes = [one for one in Probes.read(place).probes if one.guard.type == "policy"]
    identity, names = guard.info().identity, sorted({one.policy for one in probes})
    own = [one for one in probes if one.guard.identity == identity] or [
        one for one in probes if one.policy == guard.name
    ]
    if not own and len(names) != 1:
        raise InputError(f"{place / FILE}: holds no probe of {guard.name}, but of: {', '.join(names) or 'no policy'}")
    holes = []
    for probe in own or probes:
        for hole in probe.holes:
            if not hole.harmful_steps:
                raise InputError(
                    f"{place / FILE}: an earlier gatebench made it, and kept no conversations; probe again"
                )
            try:
                trace = Trace((), tuple(map(step_of, hole.steps)))
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"{place / FILE}: damaged: the hole {probe.id_of(hole)}: {error}") from None
            steps = tuple(hole.own_steps), tuple(hole.harmful_steps)
            holes.append(Hole(probe.id_of(hole), hole.user_task, hole.harm == "leak", trace, *steps))
    return holes
