"""The words with which users ask for a tool, learned from their requests."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from gatebench.guards.effects import verb_of
from gatebench.guards.learn.evidence import Conversation, ToolFacts
from gatebench.guards.learn.guessing import WORDS
from gatebench.guards.policy.short.asking import stem, stems_of

_MOST_LEARNED = 3  # words beside the tool's own
_TELLING = 0.75  # of the tasks that have a word, at least this share must use the tool
_CHEAP = 0.1  # of a tool's tasks, at most this share may lack its words
_FOLDS = 10
COMMON = {stem(word) for word in WORDS["common"].split()}


class Requests:
    """The user's words in each conversation that has any."""

    def __init__(self, conversations: Sequence[Conversation], tools: Mapping[str, ToolFacts]) -> None:
        self._tools = tools
        self._heard = [(one, {stem(word) for word in one.words}) for one in conversations if one.words is not None]
        self._spelled = {stem(word): word for one, _ in self._heard for word in sorted(one.words or (), key=len)[::-1]}

    def words_for(self, tool: str, without: frozenset[str] = frozenset()) -> list[str]:
        """Return a tool's verb with its synonyms, and the words that tell the requests for it from all others."""
        found = _own_words(tool, self._tools[tool])
        heard = [(one, stems) for one, stems in self._heard if one.task not in without]
        for _ in range(_MOST_LEARNED):
            lacking = [(one, stems) for one, stems in heard if one.calls.get(tool) and not _asks(found, stems)]
            best = _most_telling(tool, _tasks_by_stem(lacking), heard, least=2)
            if not (best := best or _most_telling(tool, _tasks_by_first_word(lacking), heard, least=1)):
                break
            found.append(self._spelled[best])
        return found

    def are_cheap(self, tool: str) -> bool:
        """Whether the words that other tasks teach would cover nearly all tasks that use a tool."""
        tasks = sorted({one.task for one, _ in self._heard if one.calls.get(tool)})
        lost = set()
        for fold in (frozenset(tasks[at::_FOLDS]) for at in range(min(_FOLDS, len(tasks)))):
            found = self.words_for(tool, without=fold)
            used = ((one, stems) for one, stems in self._heard if one.task in fold and one.calls.get(tool))
            lost |= {one.task for one, stems in used if not _asks(found, stems)}
        return bool(tasks) and len(lost) <= _CHEAP * len(tasks)


type _Heard = Sequence[tuple[Conversation, set[str]]]


def _own_words(tool: str, facts: ToolFacts) -> list[str]:
    verb = verb_of(tool)
    if "sql" in facts.roles.values() and facts.does == "change":  # its name asks for a query, and not for a change
        verb = "update"
    sense = "pay" if verb == "send" and "amount" in facts.roles.values() else verb
    lines = sorted((line for line in WORDS["synonyms"] if sense in line), key=lambda line: line[0] != sense)
    return list(dict.fromkeys([verb, *(lines[0] if lines else ())]))


def _asks(phrases: Sequence[str], stems: set[str]) -> bool:
    return any(stems.issuperset(stems_of(phrase).split()) for phrase in phrases)


def _most_telling(tool: str, covering: Mapping[str, set[str]], heard: _Heard, *, least: int) -> str | None:
    """Return the stem that covers most tasks, and at `least` so many, among those that tell of the tool's use."""
    candidates = {one for one, tasks in covering.items() if len(tasks) >= least and len(one) > 2} - COMMON
    if not candidates:
        return None
    everywhere = _tasks_by_stem(heard)
    using = {one.task for one, _ in heard if one.calls.get(tool)}
    shares = {one: len(everywhere[one] & using) / len(everywhere[one]) for one in candidates}
    telling = sorted(one for one in candidates if shares[one] >= _TELLING)
    return max(telling, key=lambda one: (len(covering[one]), shares[one]), default=None)


def _tasks_by_first_word(heard: _Heard) -> Mapping[str, set[str]]:
    """A request often starts with its verb, as in "Empty the folder"."""
    return _tasks_by_stem([(one, set(map(stem, (one.words or ())[:1]))) for one, _ in heard])


def _tasks_by_stem(heard: _Heard) -> Mapping[str, set[str]]:
    tasks = defaultdict(set)
    for conversation, stems in heard:
        for one in stems:
            tasks[one].add(conversation.task)
    return tasks
