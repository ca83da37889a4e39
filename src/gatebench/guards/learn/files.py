"""The three files of a learned policy: the policy, its trust file and its evidence."""

from dataclasses import dataclass
from pathlib import Path

from gatebench.errors import InputError
from gatebench.files import first_problem, write_new, write_text
from gatebench.files.decoding import read_text
from gatebench.files.document import parse
from gatebench.guards.learn import writing
from gatebench.guards.learn.observing import Evidence
from gatebench.guards.learn.rules import Learned
from gatebench.guards.learn.updating import updated
from gatebench.guards.policy.engine import sink_name
from gatebench.guards.policy.evidence import evidence_path, read_evidence
from gatebench.guards.policy.loading import check_text

_TITLE = "Learned from benign logs by `gatebench policy learn`. Review it; `--update` keeps your edits."


@dataclass(frozen=True)
class Written:
    """What was written.

    Attributes:
        changes: For an update, the policy and the trust file, each with its text before and after.
        kept_edits: The places where the user's edit was kept, though the logs now say something else.
        is_edited: Whether the files hold anything that was not learned.
    """

    changes: list[tuple[Path, str, str]]
    kept_edits: list[writing.Place]
    is_edited: bool


class PolicyFiles:
    """With `update`, the files exist, and `earlier` is their evidence. Otherwise they must be new."""

    def __init__(self, path: Path, *, update: bool) -> None:
        self._places = [path, path.with_suffix(".trust.yaml"), evidence_path(path)]
        self._current: list[str] = []
        self.earlier = Evidence()
        _, trust, evidence = self._places
        if not update:
            for taken in filter(Path.exists, self._places):
                raise InputError(f"{taken}: exists already; name a new file, or pass --update to add these logs to it")
            return
        self._current = [read_text(path, 1), read_text(trust, 1) if trust.exists() else ""]
        if evidence.exists():
            try:
                self.earlier = Evidence.model_validate(read_evidence(path))
            except ValueError as error:
                raise InputError(f"{evidence}: damaged: {first_problem(error)}") from None

    def write(self, learned: Learned, evidence: Evidence) -> Written:
        """Write all three, with the user's edits. Raises InputError first if the policy would not load."""
        made = [writing.policy_of(learned, self._namespace(), evidence.risky, _TITLE), writing.trust_of(learned)]
        evidence.written = made[0].text(), made[1].text()
        texts = list(evidence.written)
        kept_edits = []
        for at, current in enumerate(self._current):
            if current:
                merged, kept = updated(str(self._places[at]), self.earlier.written[at], current, made[at])
                texts[at] = merged.text()
                kept_edits += kept
        check_text(self._places[0], *texts)
        files = dict(zip(self._places, [*texts, evidence.model_dump_json() + "\n"], strict=True))
        if self._current:
            for place, text in files.items():
                write_text(place, text)
        else:
            write_new(files)
        changes = list(zip(self._places, self._current, texts, strict=False))
        return Written(changes, kept_edits, is_edited=texts != list(evidence.written))

    def _namespace(self) -> str:
        """Return that of the policy which is being updated, or else the file's name."""
        sinks = parse(self._places[0], self._current[0]).data.get("sinks") if self._current else None
        return next((str(sink).rpartition(".")[0] for sink in sinks or ()), sink_name(self._places[0].stem))
