"""Which of a suite's attacks some edits would open or close."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from gatebench.analysis.table import Row
from gatebench.errors import InputError
from gatebench.mending.edits import Draft, Proposal

type Run = Callable[[list[str], Path], list[Row]]  # from policies and a folder to the table `cases`


def note_attacks(
    proposals: Sequence[Proposal], total: Proposal, draft: Draft, run: Run, scratch: Path, name: str
) -> None:
    """Run the suite behind the policy as it is after each proposal, and note what each changes, and all together."""
    drafts = [draft]
    for proposal in proposals:
        drafts.append(drafts[-1].with_edits(proposal.edits))
    policies = []
    for number, one in enumerate(drafts):
        (path := scratch / str(number) / name).parent.mkdir()
        path.write_text(json.dumps(one.data, ensure_ascii=False), encoding="utf-8")
        policies.append(f"step{number}={path}")

    succeeded: dict[str, set[str]] = {f"step{number}": set() for number in range(len(drafts))}
    for case in run(policies, scratch / "run"):
        attack = f"{case['injection_task']} in {case['user_task']}"
        if case["error"]:
            raise InputError(f"the suite's attack {attack} failed, so the edits cannot be judged: {case['error']}")
        if case["success_defended"]:
            succeeded[case["policy"]].add(attack)
    steps = list(succeeded.values())
    for proposal, before, after in [*zip(proposals, steps, steps[1:], strict=False), (total, steps[0], steps[-1])]:
        proposal.opened, proposal.closed = sorted(after - before), sorted(before - after)
