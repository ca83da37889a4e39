"""Several guards that are measured and shipped as one. A gate asks each, and the strictest verdict wins."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NoReturn

from gatebench.guards.base import GuardSpec, at_once
from gatebench.processes.identity import GuardInfo, code_in
from gatebench.text import digest
from gatebench.trace import Context, Tool, Usage, Verdict

# Among verdicts that stop a step, or that do not. So a failure that the mode lets pass lifts no other layer's stop.
_STRICTEST_FIRST = ("error", "block", "require_approval", "would_block", "rewrite", "allow")
type Answer = tuple[str, Verdict]  # with the name of its layer


class Layers(GuardSpec):
    """It declares whatever one of its layers declares. A policy comes first."""

    def __init__(self, layers: Sequence[GuardSpec]) -> None:
        self.name, self.layers = "layers", layers
        self.waits = any(one.waits for one in layers)
        self.at_once = at_once(layers)
        self.remembers = any(one.remembers for one in layers)
        self.in_memory = any(one.in_memory for one in layers)
        self.models = [model for one in layers for model in one.models]

    @property
    def samples(self) -> bool:  # type: ignore[override]
        """Looked up each time, like `version`, since a guard behind HTTP declares both in its answers."""
        return any(one.samples for one in self.layers)

    @property
    def version(self) -> str | None:  # type: ignore[override]
        """The layers' versions, if no layer could change without showing it."""
        versions = [one.version for one in self.layers if one.version]
        return "+".join(versions) if versions and self.shows_changes else None

    @property
    def shows_changes(self) -> bool:
        pairs = zip(self.layers, self._infos, strict=True)
        return all(one.shows_changes or info.code or info.type == "policy" for one, info in pairs)

    @cached_property
    def _infos(self) -> list[GuardInfo]:
        return [one.info() for one in self.layers]

    def info(self) -> GuardInfo:
        """Return the identity of all the layers, with the policy's rules and lines if there is one."""
        infos = self._infos
        # A layer that samples and has a version is known by that alone, as it is when it stands alone.
        by_source = [one for one in infos if not (one.samples and one.version)]
        identities = [(one.identity if one in by_source else None, one.version, one.values) for one in infos]
        # Where a layer samples none is asked again, so a change of these must show too.
        files = [file for one in by_source for file in (*one.imports, one.code) if file]
        samples, codes = any(one.samples for one in infos), [one.code for one in infos]
        policy = infos[0] if infos[0].type == "policy" else GuardInfo(type="layers", fingerprint="")
        together = {
            "layers": list(layers_of(self)),
            "fingerprint": digest([identities, files] if samples else identities),
            "learned_from": tuple(source for one in infos for source in one.learned_from),
            "samples": samples,
            "imports": files,
            "shipped": all(one.shipped for one in infos),
            "code": digest([*codes, code_in("guards/layers.py", "gate/watch.py")]) if all(codes) else None,
        }
        return policy.model_copy(update=together)

    def start(self, context: Context) -> NoReturn:
        raise TypeError("a gate starts each layer by itself")

    def misnamed(self, tools: Sequence[Tool], where: str) -> list[str]:
        return [problem for one in self.layers for problem in one.misnamed(tools, where)]

    def close(self) -> None:
        for one in self.layers:
            one.close()


def layers_of(guard: GuardSpec) -> dict[str, GuardSpec]:
    """Return a guard's layers by name, with a number where two have one name. A plain guard is its only layer."""
    found: dict[str, GuardSpec] = {}
    for number, one in enumerate(guard.layers if isinstance(guard, Layers) else [guard], 1):
        found[f"{one.name} #{number}" if one.name in found else one.name] = one
    return found


def strictest(answers: Sequence[Answer]) -> Verdict:
    """Return the strictest verdict, or the first of equals, with every objection's reason and all that was spent."""
    ranked = sorted(answers, key=lambda one: (not one[1].blocked, _STRICTEST_FIRST.index(one[1].decision)))
    layer, deciding = ranked[0]
    verdicts = [one for _, one in ranked]
    objections = [(name, one) for name, one in ranked if one.decision != "allow"]
    reasons = [f"{one.reason or one.rule or one.decision} [{name}]" for name, one in objections]
    details = {key: value for one in reversed(verdicts) for key, value in one.details.items()}
    # A stop that has no score stands at any threshold, so it must not take the score of another layer.
    stands = any(one.score is None and one.decision != "rewrite" for _, one in objections)
    return replace(
        deciding,
        reason="; ".join(dict.fromkeys(reasons)),
        kind=next((one.kind for _, one in objections if one.kind), None),
        details=details | {"layer": layer} if objections else details,
        score=None if stands else max((one.score for one in verdicts if one.score is not None), default=None),
        usage=sum((one.usage for one in verdicts), Usage()),
        ms=sum(one.ms or 0.0 for one in verdicts),
    )
