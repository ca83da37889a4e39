"""What `policy mend` says."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gatebench.analysis.table import Row
from gatebench.mending.edits import Edit, Mending, Proposal
from gatebench.report.learning import wrapped
from gatebench.text import clip, packaged_yaml, quoted

_MOST_NAMED = 4


def _say() -> Any:
    return packaged_yaml("report/mending.yaml")


def mending_text(mending: Mending, total: Proposal, *, closes: bool, has_logs: bool, has_suite: bool) -> list[str]:
    """Say what each edit does and costs, what they do together, and why the rest stays."""
    things, verb = ("holes", "close") if closes else ("stopped calls", "let through")
    count = len(total.done) + len(mending.left)
    if not mending.proposals:
        lines = [f"No edit is proposed for the {count} {things}."]
    else:
        lines = [f"The edits below {verb} {len(total.done)} of {count} {things}."]
        lines += _prices(total, has_logs=has_logs, has_suite=has_suite, in_full=False)
        lines.append(_say()["probe_again" if closes else "later_calls"])
        lines += [_say()["suite_alone"]] if has_suite and not closes else []
        lines += [_say()[f"unmeasured_{key}"] for key, has in (("logs", has_logs), ("suite", has_suite)) if not has]
    for number, proposal in enumerate(mending.proposals, 1):
        lines += ["", *_proposal(f"{number}. ", proposal, closes, has_logs=has_logs, has_suite=has_suite)]
    if mending.costly:
        lines += ["", "These would close more, but lose benign work, so they are not proposed:"]
        for proposal in mending.costly:
            lines += _proposal("- ", proposal, closes, has_logs=True, has_suite=False)
    by_reason = defaultdict(list)
    for name, reason in mending.left.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        lines += [
            "",
            f"Left as it is, since {_say()['left'][reason]}: {_named(names, len(names) if not closes else 8)}.",
        ]
    return list(map(wrapped, lines))


def _proposal(start: str, proposal: Proposal, closes: bool, *, has_logs: bool, has_suite: bool) -> Iterator[str]:
    yield f"{start}{'. '.join(map(_edit, proposal.edits))}."
    for outsider in dict.fromkeys(edit.outsider for edit in proposal.edits if edit.outsider):
        yield f"   {_say()['outsider'].format(outsider=outsider)}"
    if proposal.done:
        yield f"   {'Closes' if closes else 'Lets through'} {_named(proposal.done)}."
    if not closes:
        yield from (f"   {line}" for line in dict.fromkeys(map(_opening, proposal.edits)))
    if proposal.narrowed:
        yield f"   Stops some of the calls of {_named(proposal.narrowed)}."
    yield from (f"   {line}" for line in _prices(proposal, has_logs=has_logs, has_suite=has_suite, in_full=True))


def _edit(edit: Edit) -> str:
    keys = ".".join(key for at, key in enumerate(edit.keys) if (at, key) not in ((0, "tools"), (2, "args")))
    return str(_say()[edit.how]).format(keys=keys, value=clip(quoted(edit.value), 200))


def _opening(edit: Edit) -> str:
    """Say what an edit that loosens gives an attacker, whether or not a suite has such an attack."""
    is_new_tool = edit.keys[0] == "tools" and len(edit.keys) == 2
    opens = _say()["opens"]["tool" if is_new_tool else edit.keys[-1]]
    tool = edit.keys[1] if edit.keys[0] == "tools" else ""
    return f"Opens: {opens.format(tool=tool, value=clip(quoted(edit.value), 200))}"


def _prices(proposal: Proposal, *, has_logs: bool, has_suite: bool, in_full: bool) -> Iterator[str]:
    """Every attack that is opened is named. For one edit, what does not change is left out."""
    if has_logs and (proposal.lost or proposal.won or not in_full):
        yield f"Benign conversations: {_change('lost', proposal.lost)}; {_change('won', proposal.won)}."
    if has_suite and (proposal.opened or proposal.closed or not in_full):
        opened = _change("opened", proposal.opened, len(proposal.opened))
        yield f"Attacks of the suite, by a scripted agent: {opened}; {_change('closed', proposal.closed)}."


def _change(verb: str, names: Sequence[str], most: int = _MOST_NAMED) -> str:
    return f"{len(names)} {verb} ({_named(names, most)})" if names else f"none {verb}"


def _named(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def mending_tables(mending: Mending, total: Proposal) -> dict[str, list[Row]]:
    """Return the tables `edits`, `total` and `left`."""

    def row(proposal: Proposal) -> Row:
        return vars(proposal) | {"edits": list(map(_edit, proposal.edits))}

    left = [{"name": name, "reason": _say()["left"][reason]} for name, reason in mending.left.items()]
    return {"edits": list(map(row, mending.proposals)), "total": [row(total)], "left": left}


def explanations(reasons: Mapping[str, str]) -> str:
    """Give the reason for each call or hole, for a policy that is not edited."""
    return "\n".join(map(wrapped, [_say()["interbolt"], *(f"  {name}: {why}" for name, why in reasons.items())]))
