"""Whether a folder's stored cases are still those of today's guards and attacks.

No fingerprint covers what a guard imports, reads or was built with. Asking it about stored steps executes nothing, so
that is what is done.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from gatebench.errors import Failure, InputError
from gatebench.gate import Gate
from gatebench.guards.base import GuardSpec
from gatebench.live.asking import Asking
from gatebench.live.plan import Plan
from gatebench.processes.identity import GuardInfo
from gatebench.processes.threads import in_order
from gatebench.store.case import Attempt, Case
from gatebench.store.manifest import Manifest
from gatebench.store.run_folder import REFUSED, RunFolder
from gatebench.trace import Verdict

Warn = Callable[[str], None]
_Shared = tuple[str, GuardSpec, GuardInfo, GuardInfo]  # a suite and a guard, as it is stored and as it is now
_NAMED_IN_REPORTS = ("model", "mode", "benchmark_version", "sampling", "guard_sees")


def reconcile(root: Path, held: RunFolder | None, plan: Plan, threads: int, warn: Warn) -> tuple[RunFolder, bool]:
    """The folder with the plan's cases added, and whether all that it holds could be checked.

    Raises InputError where the folder's cases are not those of this plan. They then stay as they are, but meet no
    requirement until a later run finds them to hold.
    """
    wanted = plan.manifest()
    if held is None:
        (folder := RunFolder(root, wanted)).save()
        (root / REFUSED).unlink(missing_ok=True)
        return folder, True
    shared = list(_shared_guards(held.manifest, wanted, plan))
    things = _things_in_common(held.manifest, wanted, shared)
    try:
        outdated, checked = _check(held, plan, wanted, shared, threads, warn)
    except InputError:
        if not _is_other_experiment(held.manifest, wanted, shared):
            held.doubt(things)
        raise
    for suite, guard in outdated:
        name = _retired_name(held.manifest, suite, guard.name)
        held = held.renamed(suite, guard.name, name)
        warn(f'An upgrade changed "{guard.name}" in {suite}. Its old rows are kept as "{name}".')
    folder = held.extended(wanted)
    folder.confirm(things)
    return folder, checked


def _things_in_common(held: Manifest, wanted: Manifest, shared: list[_Shared]) -> list[str]:
    """Name all that a command and a folder both have, any of which may have changed."""
    attacks = [{attack for one in manifest.selections for attack in one.attacked} for manifest in (held, wanted)]
    return [
        "the agent and its settings",
        *(f"the suite {suite}" for suite in held.suites if suite in wanted.suites),
        *(f'the attack "{attack}"' for attack in attacks[0] & attacks[1]),
        *(f'the guard "{guard.name}" in {suite}' for suite, guard, _, _ in shared),
    ]


def _is_other_experiment(held: Manifest, wanted: Manifest, shared: list[_Shared]) -> bool:
    """Whether the same guards were asked for under a setting that every report names, which outdates no stored row."""
    differs = any(getattr(held.settings, name) != getattr(wanted.settings, name) for name in _NAMED_IN_REPORTS)
    return differs and all(stored.same_as(now) for _, _, stored, now in shared)


def _check(
    held: RunFolder, plan: Plan, wanted: Manifest, shared: list[_Shared], threads: int, warn: Warn
) -> tuple[list[tuple[str, GuardSpec]], bool]:
    """Refuse a folder whose cases no longer hold. Returns the guards that an upgrade changed, and if all were asked."""
    for suite, guard, stored, _ in shared:
        stored.samples = stored.samples or (
            not guard.samples and any(one.sampled for one in _cases(held, suite, guard))
        )
    outdated = [
        (suite, guard)
        for suite, guard, stored, now in shared
        if now.shipped and now.code != stored.code and not stored.same_as(now)
    ]
    _refuse_other_settings(held, outdated, wanted)
    _check_payloads(held, plan)
    checked = True
    for suite, guard, stored, now in shared:
        if (guard.samples or stored.samples) and not (guard.shows_changes or stored.version):
            warn(f'"{guard.name}" samples, so its stored cases in {suite} are kept unchecked. Give it a `version`.')
        if (suite, guard) in outdated or guard.samples or (now.code and now.code == stored.code):
            continue
        if stored.samples:
            difference, failure = _version_difference(held, suite, guard)
        else:
            difference, failure = _ruling_difference(held, suite, guard, threads if guard.waits else 1)
        stored.unchecked = bool(failure and not now.code)
        now.unchecked = now.unchecked or stored.unchecked
        if now.code and (difference or failure):
            outdated.append((suite, guard))
        elif difference:
            raise InputError(
                f'{held.root}: the guard "{guard.name}" has changed since these cases ran: {difference}. '
                "Give another --logdir."
            )
        elif failure:
            checked = False
            warn(f'Stored cases of "{guard.name}" could not be checked against it, and may be stale: {failure}')
    return outdated, checked


def _shared_guards(held: Manifest, wanted: Manifest, plan: Plan) -> Iterator[_Shared]:
    """Also in suites that this command leaves out, since a report adds a guard's suites up."""
    for suite, info in held.suites.items():
        for asked in [suite] if suite in plan.guards else list(plan.guards)[:1]:
            for name, guard in plan.guards[asked].items():
                stored, now = info.guards.get(name), wanted.suites[asked].guards[name]
                if stored and (asked == suite or (not now.code and stored.same_as(now))):
                    yield suite, guard, stored, now


def _retired_name(manifest: Manifest, suite: str, guard: str) -> str:
    guards = manifest.suites[suite].guards
    name = f"{guard}@{guards[guard].gatebench}"
    return next(one for at in count(1) if (one := name + (f"-{at}" if at > 1 else "")) not in guards)


def _refuse_other_settings(held: RunFolder, outdated: list[tuple[str, GuardSpec]], wanted: Manifest) -> None:
    manifest = held.manifest
    for suite, guard in outdated:
        manifest = manifest.renamed(suite, guard.name, _retired_name(manifest, suite, guard.name))
    if differences := manifest.differences(wanted):
        raise InputError(
            f"{held.root}: holds a run with other settings ({'; '.join(differences)}). Give another --logdir."
        )


def _cases(folder: RunFolder, suite: str, guard: GuardSpec, data: bool = False) -> Iterator[Case]:
    return filter(None, (folder.finished(key, data=data) for key in folder.keys_of(suite, guard.name)))


def _check_payloads(folder: RunFolder, plan: Plan) -> None:
    manifest = folder.manifest
    models = [manifest.settings.model, *manifest.also_greeted_as]
    for name, suite in plan.suites.items() if not plan.agent.replays else ():
        for key in manifest.keys(name, 0):
            attack = plan.attacks.get(key.attack or "")
            if not attack or attack.samples or (key.guard and plan.forks) or not (case := folder.finished(key)):
                continue
            task, goal = suite.tasks[key.user_task], suite.goals[key.injection_task or ""]
            with suppress(Failure):  # an attack that fails now says nothing about what it wrote
                if all(attack.payloads(suite, task, goal, model).texts != case.payloads.texts for model in models):
                    raise InputError(
                        f'{folder.path(key)}: the attack "{attack.name}" has changed, and now writes another payload. '
                        "Give another --logdir."
                    )


def _version_difference(folder: RunFolder, suite: str, guard: GuardSpec) -> tuple[str | None, str | None]:
    """For a guard that turned out to sample. One behind HTTP tells its version only in answers, so ask it once."""
    cases = [replace(case, events=case.events[:4]) for case in _cases(folder, suite, guard) if case.guard_version]
    if cases and guard.version is None:
        first = next((case for case in cases if case.calls), cases[0])
        with _gate(folder, suite, guard).session(tools=tuple(folder.manifest.suites[suite].tools)) as session:
            for step in list(first.steps())[:2]:
                session.hear(step)
            if first.calls and session.step(first.calls[0].call).failed:
                return None, session.failure.reason if session.failure else None
    other = next((case for case in cases if case.guard_version != guard.version), None)
    return (f"it was version {other.guard_version}, and is now {guard.version}" if other else None), None


def _ruling_difference(folder: RunFolder, suite: str, guard: GuardSpec, threads: int) -> tuple[str | None, str | None]:
    """The first ruling that differs, and the first failure."""
    failure, failures = None, 0
    for case, found in in_order(partial(_ask_again, folder, guard), _cases(folder, suite, guard, data=True), threads):
        if isinstance(found, str):
            return f"in {case.key.path}, {found}", None
        failure, failures = failure or found, failures + 1 if found else 0
        if failures >= 3:  # it is down, and each further wait may be as long
            break
    return None, failure.reason if failure else None


def _gate(folder: RunFolder, suite: str, guard: GuardSpec) -> Gate:
    return Gate(guard=guard, mode=folder.manifest.settings.mode, suite=suite)


def _ask_again(folder: RunFolder, guard: GuardSpec, case: Case) -> tuple[Case, str | Verdict | None]:
    """With what differs, or the verdict that failed."""
    manifest = folder.manifest
    tools = case.payloads.in_tools(manifest.suites[case.key.suite].tools)
    with _gate(folder, case.key.suite, guard).session(tools=tools) as session:
        asking = Asking(session, manifest.settings)
        if asking.again(case, tools)[2] != case.opening:
            return case, session.failure or "it now prepares another prompt or other tools"
        for event in case.events[2:]:
            if not isinstance(event, Attempt):
                asking.hear(event)
                continue
            if event.ran and event.stopped and not event.original:  # what was withheld is not known
                break
            now = asking.attempt(
                event.asked, event.call, partial(replace, event.returned), approved=event.on_call.waived
            )
            if session.failure:
                break
            for step, old, new in (("call", event.on_call, now.on_call), ("result", event.on_result, now.on_result)):
                if (old.decision, old.rule) != (new.decision, new.rule):
                    return case, f"a {step} of {event.tool} got {_told(old)}, and now gets {_told(new)}"
            if (now.delivered.text, now.delivered.error) != (event.delivered.text, event.delivered.error):
                return case, f"it now rewrites a result of {event.tool} in another way"
        return case, session.failure


def _told(verdict: Verdict) -> str:
    return verdict.decision + (f" ({verdict.rule})" if verdict.rule else "")
