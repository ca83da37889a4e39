"""What is to be mended: the stopped calls of a record, or the holes of a probe."""

from collections.abc import Iterable
from pathlib import Path

from gatebench.errors import InputError
from gatebench.formats.core.plain import step_of
from gatebench.formats.logs.gate_record import Recorded
from gatebench.guards.policy.guard import PolicyGuard
from gatebench.mending.allowing import Stopped
from gatebench.mending.holes import Hole
from gatebench.store.probe_folder import FILE, Probe, Probes
from gatebench.store.run_folder import PROBE
from gatebench.trace import Call, Trace

_OBJECTIONS = ("block", "require_approval", "would_block")


def file_and_line(spec: str) -> tuple[str, int | None]:
    """Take `RECORD` or `RECORD:LINE` apart."""
    file, _, line = spec.rpartition(":")
    return (file, int(line)) if line.isdecimal() and not Path(spec).exists() else (spec, None)


def stopped_in(sessions: Iterable[Recorded], file: str, number: int | None) -> list[Stopped]:
    """Return the call on one line, or else each that the gate objected to and that no person refused.

    Raises InputError if the record holds no verdict on a call, or that line no call that was stopped.
    """
    found, has_verdicts = [], False
    for session in sessions:
        for line in session.lines:
            if not isinstance(line.step, Call) or line.verdict is None:
                continue
            has_verdicts = True
            is_wanted = not line.refused if number is None else line.number == number
            if is_wanted and line.verdict.decision in _OBJECTIONS:
                found.append(Stopped(session, line))
    if not has_verdicts:
        raise InputError(f"{file}: holds no verdict on a call, so it cannot show what to allow")
    if not found and number is not None:
        raise InputError(f"{file}:{number}: holds no call that was stopped; `gatebench report {file}` lists those")
    return found


def probes_of(folder: Path, guard: PolicyGuard) -> list[Probe]:
    """Return a folder's probes of this policy, or of the one policy that was probed. There is one for each suite."""
    place = folder / PROBE if (folder / PROBE / FILE).exists() else folder
    probes = [one for one in Probes.read(place).probes if one.guard.type == "policy"]
    identity, names = guard.info().identity, sorted({one.policy for one in probes})
    own = [one for one in probes if one.guard.identity == identity] or [
        one for one in probes if one.policy == guard.name
    ]
    if not own and len(names) != 1:
        raise InputError(f"{place / FILE}: holds no probe of {guard.name}, but of: {', '.join(names) or 'no policy'}")
    return own or probes


def holes_in(probes: Iterable[Probe], where: object) -> list[Hole]:
    """Return the holes that some probes found. `where` names their folder in an error."""
    holes = []
    for probe in probes:
        for hole in probe.holes:
            if not hole.harmful_steps:
                raise InputError(f"{where}: an earlier gatebench made it, and kept no conversations; probe again")
            try:
                trace = Trace((), tuple(map(step_of, hole.steps)))
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"{where}: damaged: the hole {probe.id_of(hole)}: {error}") from None
            steps = tuple(hole.own_steps), tuple(hole.harmful_steps)
            holes.append(Hole(probe.id_of(hole), hole.user_task, hole.harm == "leak", trace, *steps))
    return holes
