"""Policies that each leave some tasks out, so that what the whole one will cost can be measured on those."""

from pathlib import Path

from gatebench.guards.base import GuardSpec
from gatebench.guards.learn.evidence import Evidence
from gatebench.guards.learn.learning import Learned
from gatebench.guards.learn.writing import text_of
from gatebench.guards.policy.guard import PolicyGuard
from gatebench.guards.policy.loading import policy_in

_FOLDS = 10


def guards_from_other_tasks(evidence: Evidence, path: Path) -> dict[str, GuardSpec]:
    """Return, for each task, a policy that was learned without it. With one task there is none."""
    conversations = list(evidence.conversations.values())
    tasks = sorted({conversation.task for conversation in conversations})
    guards: dict[str, GuardSpec] = {}
    for fold in (set(tasks[at::_FOLDS]) for at in range(min(_FOLDS, len(tasks)) if len(tasks) > 1 else 0)):
        learned = Learned([one for one in conversations if one.task not in fold], evidence.tools, evidence.risky)
        guards |= dict.fromkeys(fold, PolicyGuard(policy_in(path, text_of(learned, ""))))
    return guards
