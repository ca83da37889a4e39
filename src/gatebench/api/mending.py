"""`gatebench policy mend`."""

import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from gatebench.analysis.costs import Benign
from gatebench.analysis.table import Row
from gatebench.api.common import DONE, FAILED, INCOMPLETE, Output, PathLike, Paths, Skipped, many, warn
from gatebench.api.learning import benign_readings
from gatebench.api.running import run
from gatebench.errors import InputError
from gatebench.files import rewrite
from gatebench.formats.benign import source_of
from gatebench.formats.core.spool import Spool
from gatebench.formats.logs.gate_record import read_sessions
from gatebench.guards.learn.files import evidence_of
from gatebench.guards.policy.guard import PolicyGuard
from gatebench.guards.policy.loading import is_shipped, open_policy, policy_in
from gatebench.guards.policy.short.editing import saved_like
from gatebench.guards.policy.short.file import ShortFile
from gatebench.mending import allowing, closing
from gatebench.mending.attacks import note_attacks
from gatebench.mending.edits import Draft
from gatebench.mending.sources import file_and_line, holes_in, probes_of, stopped_in
from gatebench.mending.trying import with_costs
from gatebench.report.learning import difference
from gatebench.report.mending import explanations, mending_tables, mending_text
from gatebench.store.run_folder import MANIFEST


def policy_mend(
    policy: PathLike,
    *,
    allow: Paths = (),
    close: PathLike | None = None,
    logs: Paths = (),
    suite: Paths = (),
    write: bool = False,
) -> Output:
    """Propose the smallest edits to a short policy, each tried first. With `write`, make them.

    `allow` takes a gate's record, or `RECORD:LINE` for one call that it stopped. `close` takes the folder of a probe,
    or of a run with one. `logs` show what an edit costs benign work, and `suite` which attacks it opens or closes. The
    tables are `edits`, `total` and `left`. The status is 1 if there was something to mend and no edit does it, and 3 if
    a record was damaged or the probe is incomplete. Raises InputError for bad input.
    """
    if bool(many(allow)) == (close is not None):
        raise InputError("give either --allow RECORD or --close FOLDER")
    if is_shipped(str(policy)):
        raise InputError(f"a shipped policy is not edited; copy it with `policy init --start-from {policy}`")
    file, skipped = open_policy(str(policy), None), Skipped()
    guard, path = PolicyGuard(file), file.document.path
    stopped = []
    for name, line in map(file_and_line, many(allow)):
        stopped += stopped_in(skipped.without(read_sessions([name])), name, line)
    probes = probes_of(Path(close), guard) if close is not None else []
    holes = holes_in(probes, close)
    incomplete = [probe.suite for probe in probes if not probe.is_whole]
    if incomplete:
        warn(
            f"{close}: the probe of {', '.join(incomplete)} is incomplete, so there may be holes that it does not list"
        )
    if not isinstance(file, ShortFile):
        reasons = {one.line.place: one.reason_under(guard) for one in stopped}
        return Output(status=FAILED, text=explanations(reasons | {hole.id: hole.reason_under(guard) for hole in holes}))

    with ExitStack() as stack, redirect_stdout(sys.stderr):
        benign = Spool[Benign](stack.enter_context(tempfile.TemporaryFile()))
        own_tasks = [close] if close is not None and Path(close, MANIFEST).exists() else []
        for place in (*many(logs), *own_tasks):
            for reading, name in benign_readings(place, (), skipped, Counter()):
                benign.append(Benign(name, source_of(reading), reading.trace))
        if many(logs) and not benign:
            raise InputError("the logs hold no benign conversation")
        draft, earlier = Draft(file), evidence_of(path)
        if close is None:
            mending = allowing.allow(stopped, draft, benign, earlier, has_suite=bool(many(suite)))
        else:
            mending = closing.close(holes, draft, benign, earlier)
        total = with_costs(mending.proposals, draft, benign)
        if many(suite) and mending.proposals:

            def cases(policies: list[str], folder: Path) -> list[Row]:
                return run(suite=suite, policy=policies, arm=["B", "D"], logdir=folder).tables["cases"]

            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            note_attacks(mending.proposals, total, draft, cases, scratch, path.name)
        lines = mending_text(mending, total, closes=bool(close), has_logs=bool(benign), has_suite=bool(many(suite)))

    if mending.proposals:
        text = draft.with_edits(mending.edits).text
        policy_in(path, text)
        if write:
            rewrite({path: saved_like(path, text)})
        ending = f"Written to {path}." if write else "Nothing is written. To make these edits, add --write."
        lines += ["", *difference(str(path), file.source.own.source, text), "", ending]
    is_stuck = not mending.proposals and any(not why.endswith("_already") for why in mending.left.values())
    status = INCOMPLETE if skipped.count or incomplete else FAILED if is_stuck else DONE
    return Output(status=status, text="\n".join(lines), tables=mending_tables(mending, total), path=path)
