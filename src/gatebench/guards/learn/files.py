"""The two files of a learned policy: the policy, and its evidence."""

from dataclasses import dataclass, field
from pathlib import Path

from gatebench.errors import InputError
from gatebench.files import first_problem, rewrite
from gatebench.files.document import Keys, parse
from gatebench.guards.learn.converting import converted
from gatebench.guards.learn.evidence import Evidence
from gatebench.guards.learn.updating import updated
from gatebench.guards.policy.evidence import evidence_path, read_evidence
from gatebench.guards.policy.file import PolicyFile
from gatebench.guards.policy.loading import open_policy, policy_in
from gatebench.guards.policy.short.editing import saved_like
from gatebench.guards.policy.short.file import ShortFile


@dataclass(frozen=True)
class Written:
    """What was written.

    Attributes:
        policy: The policy as it now is.
        before: For an update, the policy as it was.
        kept_edits: The places where the user's edit was kept, though the logs now say something else.
        is_edited: Whether the file holds anything that was not learned.
    """

    policy: ShortFile
    before: PolicyFile | None = None
    kept_edits: list[Keys] = field(default_factory=list)
    is_edited: bool = False

    @property
    def is_converted(self) -> bool:
        return self.before is not None and not isinstance(self.before, ShortFile)


def evidence_of(policy: Path) -> Evidence:
    """Return what a policy was learned from, which is nothing if it has no evidence. Raises InputError for damage."""
    try:
        return Evidence.model_validate(read_evidence(policy)) if evidence_path(policy).exists() else Evidence()
    except ValueError as error:
        raise InputError(f"{evidence_path(policy)}: damaged: {first_problem(error)}") from None


class PolicyFiles:
    """With `update`, the files exist, and `earlier` is their evidence. Otherwise they must be new."""

    def __init__(self, path: Path, *, update: bool) -> None:
        self._path, self._evidence_path = path, evidence_path(path)
        self._before = open_policy(str(path), None) if update else None
        self.earlier = self._read_evidence() if update else Evidence()
        for taken in () if update else filter(Path.exists, (path, self._evidence_path)):
            raise InputError(f"{taken}: exists already; name a new file, or pass --update to add these logs to it")

    def _read_evidence(self) -> Evidence:
        if not self._evidence_path.exists():
            raise InputError(
                f"{self._evidence_path}: not found. Without it, what you took out of {self._path} would come back. "
                "Restore it, or learn a new policy from all your logs"
            )
        return evidence_of(self._path)

    def write(self, text: str, evidence: Evidence) -> Written:
        """Write a learned policy with the user's edits, and its evidence. Raises InputError if it would not load."""
        merged, kept_edits = self._with_edits(text)
        policy = policy_in(self._path, merged)
        assert isinstance(policy, ShortFile)
        written = Written(
            policy, self._before, kept_edits, is_edited=policy.source.data != parse(self._path, text).data
        )
        replaced = [self._before.document, self._before.trust_document] if self._before and written.is_converted else []
        files = {Path(f"{one.path}.old"): saved_like(one.path, one.source) for one in replaced if one}
        for taken in filter(Path.exists, files):
            raise InputError(f"{taken}: exists already, and the policy of 0.2.0 is to be kept there; move it away")
        # If a crash parts the last two, the old policy stays, and what it lacks counts as the user's deletion.
        files[self._evidence_path] = evidence.model_copy(
            update={"written": text, "written_trust": ""}
        ).model_dump_json()
        rewrite(files | {self._path: saved_like(self._path, merged)})
        for trust in filter(None, replaced[1:]):
            trust.path.unlink()
        return written

    def _with_edits(self, text: str) -> tuple[str, list[Keys]]:
        if self._before is None:
            return text, []
        new = parse(self._path, text)
        if not self.earlier.written or isinstance(self._before, ShortFile) == bool(self.earlier.written_trust):
            raise InputError(
                f"{self._evidence_path}: is that of another policy than {self._path}; restore the right one"
            )
        if not isinstance(self._before, ShortFile):
            return converted(self._before, self.earlier, new), []
        update = updated(parse(self._path, self.earlier.written), self._before.source.own, new)
        return update.text, update.kept_edits
