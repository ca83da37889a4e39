"""The edits that close most of a probe's holes and lose no benign conversation."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gatebench.analysis.costs import Conversations
from gatebench.errors import InputError
from gatebench.guards.learn.evidence import Evidence
from gatebench.mending.edits import Draft, Edit, Mending, Proposal
from gatebench.mending.holes import Hole
from gatebench.mending.tightening import candidates
from gatebench.mending.trying import Costs, calls_any, learned_from, tools_edited

_MOST_COSTLY = 5


@dataclass(frozen=True)
class _Tried:
    """`shares` says how far an edit closes each hole that it does anything for."""

    edit: Edit
    shares: dict[str, float]
    lost_tasks: list[str]

    def gain(self, closed: dict[str, float]) -> float:
        return sum(max(share - closed[id], 0) for id, share in self.shares.items())


def close(holes: Sequence[Hole], draft: Draft, benign: Conversations, earlier: Evidence) -> Mending:
    """Take the edit that closes most, again and again. One that loses a benign conversation is only mentioned."""
    before = {hole.id: hole.stopped_by(draft.guard) for hole in holes}
    closed = {hole.id: hole.share_closed(before[hole.id]) for hole in holes}
    mending = Mending(left={id: "closed_already" for id, share in closed.items() if share == 1})
    still_open = [hole for hole in holes if closed[hole.id] < 1]
    edits = candidates(still_open, draft.policy, learned_from(benign, earlier))
    tried = list(_tried(edits, still_open, draft, before))
    costs, costly = Costs(benign, draft), []
    while tried := [one for one in tried if one.gain(closed) > 0]:
        # A word in `asked_by` stops an attacker in some requests, and a rule on values in all. So those come first.
        best = max(tried, key=lambda one: (one.edit.keys[-1] != "asked_by", one.gain(closed)))
        tried.remove(best)
        alone = costs.change([best.edit])[0] or best.lost_tasks
        if alone:
            costly.append((best, alone))
        elif (proposal := _together(best, mending, still_open, draft, costs, closed)) is not None:
            mending.proposals.append(proposal)

    for one, lost in sorted(costly, key=lambda pair: -pair[0].gain(closed) / len(pair[1])):
        done = [id for id, share in one.shares.items() if share == 1 > closed[id] and id not in mending.left]
        mending.left |= dict.fromkeys(done, "costly")
        if done and len(mending.costly) < _MOST_COSTLY:
            mending.costly.append(Proposal([one.edit], done, lost=lost))
    mending.left |= {id: "no_edit" for id, share in closed.items() if share < 1 and id not in mending.left}
    return mending


def _tried(
    edits: Sequence[Edit], holes: Sequence[Hole], draft: Draft, before: dict[str, frozenset[int]]
) -> Iterator[_Tried]:
    for edit in edits:
        with suppress(InputError):  # it does not go with the rest of the file
            guard, tools = draft.with_edits([edit]).guard, tools_edited([edit])
            after = [(hole, hole.stopped_by(guard)) for hole in holes if calls_any(hole.trace.steps, tools)]
            lost = {hole.task for hole, stopped in after if (stopped - before[hole.id]).intersection(hole.own)}
            yield _Tried(edit, {hole.id: hole.share_closed(stopped) for hole, stopped in after}, sorted(lost))


def _together(
    best: _Tried, mending: Mending, holes: Sequence[Hole], draft: Draft, costs: Costs, closed: dict[str, float]
) -> Proposal | None:
    """Try an edit with those that were taken, and note in `closed` what it adds. None if that is nothing, or costs."""
    same_tool = [edit for edit in mending.edits if edit.keys[:2] == best.edit.keys[:2]]
    try:
        guard = draft.with_edits([*mending.edits, best.edit]).guard
    except InputError:
        return None
    is_overwriting = best.edit.how == "set" and any(
        edit.keys[: len(best.edit.keys)] == best.edit.keys for edit in same_tool
    )
    if is_overwriting or (same_tool and costs.change([*same_tool, best.edit])[0]):
        return None
    shares = {
        hole.id: hole.share_closed(hole.stopped_by(guard))
        for hole in holes
        if best.shares.get(hole.id, 0) > closed[hole.id]
    }
    gains = {id: share for id, share in shares.items() if share > closed[id]}
    closed.update(gains)
    done, narrowed = [id for id in gains if gains[id] == 1], [id for id in gains if gains[id] < 1]
    return Proposal([best.edit], done, narrowed) if gains else None
