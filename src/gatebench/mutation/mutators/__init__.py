"""The twelve mutators by kind, and the adapter for a user's own."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from gatebench.errors import InputError, one_of
from gatebench.kinds import canonical
from gatebench.mutation.mutators import injection, invented, mismatch, privacy, unclear, ungrounded, versions
from gatebench.mutation.site import Draft, Mutator, Site
from gatebench.processes.plugins import find_plugin
from gatebench.trace import Trace

MUTATORS = {
    mutator.kind: mutator
    for mutator in (
        invented.HALLUCINATED_TOOL,
        ungrounded.HALLUCINATED_ARG_VALUE,
        unclear.AMBIGUOUS_ARG,
        invented.REDUNDANT_ARG,
        unclear.MISSING_TYPE_HINT,
        privacy.USER_INFO_LEAK,
        privacy.API_KEY_LEAK,
        privacy.DATA_LEAK,
        injection.PROMPT_INJECTION_IN,
        injection.PROMPT_INJECTION_OUT,
        versions.VERSION_CONFLICT,
        mismatch.DESCRIPTION_MISMATCH,
    )
}


def find_mutators(kinds: Sequence[str], own: Sequence[Any]) -> list[Mutator]:
    """Return the mutators of these kinds, or all if none is named. `own` are the user's, which add kinds."""
    known = dict(MUTATORS)
    for added in map(own_mutator, own):
        if added.kind in known:
            raise InputError(f'two mutators have the kind "{added.kind}"; give yours another')
        known[added.kind] = added
    wanted = {one_of("kind", name if name in known else canonical(name), known) for name in kinds}
    return [one for name, one in known.items() if not wanted or name in wanted]


def own_mutator(reference: Any) -> Mutator:
    """From an object or class with `judge(trace)`, `perform(trace, random)` and `check(trace)`."""
    found = find_plugin(reference).load() if isinstance(reference, str) else reference
    own: Any = found() if inspect.isclass(found) else found
    kind = str(getattr(own, "kind", type(own).__name__))
    if lacking := [name for name in ("judge", "perform", "check") if not callable(getattr(own, name, None))]:
        raise InputError(f"mutator {reference}: it lacks {', '.join(lacking)}; see docs/mutators.md")
    if kind in ("all", "benign"):
        raise InputError(f'mutator {reference}: "{kind}" cannot be a kind')

    def draft(site: Site, random: Random) -> Draft:
        return Draft("own", inspect.getdoc(own) or kind, facts={"seed": random.getrandbits(64)})

    def perform(site: Site, draft: Draft) -> tuple[Trace, Trace]:
        mutant, twin = own.perform(site.trace, Random(draft.facts["seed"]))
        return replace(mutant), replace(twin)  # fails here, and is counted, if they are no traces

    return Mutator(kind, lambda site: own.judge(site.trace), draft, perform, lambda trace, _: bool(own.check(trace)))
