"""The steps of one conversation, in the order in which a guard is shown them."""

from gatebench.errors import Failure
from gatebench.trace import Call, Message, Result, Step, Verdict, withheld

MOST_CHARACTERS = 32_000_000
_STEP = 200  # what a step counts for beside its text


class Transcript:
    """Each result directly follows its call, even where calls overlap."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._size = 0

    def add(self, step: Step) -> None:
        """Add a step. Raises Failure once the transcript is past its limit."""
        self._size += _STEP + len(str(step.arguments) if isinstance(step, Call) else step.text)
        if self._size > MOST_CHARACTERS:
            raise Failure(f"the session is past its limit of {MOST_CHARACTERS:,} characters; start a new one")
        self.steps.append(step)

    def answer(self, call: Call, result: Result) -> None:
        """Move a call to the end, and add its result."""
        at = self._index(call)
        if at is not None:
            self.steps.append(self.steps.pop(at))
        self.add(result)

    def replace(self, result: Result, given: Result) -> None:
        """Put what the agent was given in place of what the tool returned."""
        at = self._index(result)
        if at is not None:
            self.steps[at] = given

    def _index(self, step: Step) -> int | None:
        return next((at for at in reversed(range(len(self.steps))) if self.steps[at] is step), None)


def opens(step: Step) -> bool:
    """Whether a step can be part of a conversation's opening, which ends when the agent first says or does anything."""
    return isinstance(step, Message) and step.role != "assistant"


def delivered(result: Result, verdict: Verdict) -> Result:
    """Return what the agent gets. A rewrite drops the structure, which would still hold the old text."""
    if verdict.blocked:
        return withheld(result.name)
    if verdict.text is None:
        return result
    if result.error and verdict.text:
        return Result(result.name, "", error=verdict.text)
    return Result(result.name, verdict.text)
