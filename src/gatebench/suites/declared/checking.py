"""What can be wrong with a declared suite: in its text, in its names, and when its steps are played."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NamedTuple

from gatebench.errors import Failure, suggestion
from gatebench.files.document import Document
from gatebench.store.case import Attempt, Payloads
from gatebench.suites.base import Ending, Finding, Goal, Task
from gatebench.suites.declared.file import Declaration, Played
from gatebench.suites.declared.grading import is_done
from gatebench.suites.declared.matching import all_made
from gatebench.text import clip, slug
from gatebench.tools.schema import undeclared
from gatebench.trace import Call, Message, Step, Tool, Trace
from gatebench.values.fields import fields

if TYPE_CHECKING:
    from gatebench.suites.declared.suite import DeclaredSuite


def entries(declared: Declaration) -> Iterator[tuple[str, int, Played]]:
    yield from (("tasks", at, entry) for at, entry in enumerate(declared.tasks))
    yield from (("goals", at, entry) for at, entry in enumerate(declared.goals))


def malformed(file: Document, declared: Declaration) -> Iterator[Finding]:
    def broken(text: str, *keys: object) -> Finding:
        return Finding(f"{file.at(*keys)}: {text}", True)

    tools = declared.tools
    if tools and len(tools.model_dump(exclude_none=True)) != 1:
        yield broken("`tools` takes one of python, mcp and definitions", "tools")
    if declared.execute == "all" and not (tools and (tools.python or tools.mcp)):
        yield broken("`execute: all` needs Python or MCP tools to run", "execute")
    if declared.files and not (declared.execute == "all" and (file.path.parent / declared.files).is_dir()):
        yield broken("`files` names a folder beside this file, and is for `execute: all`", "files")
    if not declared.tasks:
        yield broken("the suite has no task yet", "tasks")
    if not declared.name.strip():
        yield broken("the suite needs a name", "name")
    taken = {("tasks", "none"), ("goals", "none")}
    for kind, at, entry in entries(declared):
        if (key := (kind, slug(entry.id).lower())) in taken or not 0 < len(entry.id.encode()) < 200:
            yield broken(f'the id "{clip(entry.id, 60)}" is taken, empty or too long for a file name', kind, at, "id")
        taken.add(key)
        for index, step in enumerate(entry.steps):
            if (step.call is None) == (step.user is None) or (step.user is not None and len(step.model_fields_set) > 1):
                yield broken("a step is either a `call` or a turn of the `user`", kind, at, "steps", index)
            elif step.call == "":
                yield broken("`call` needs a tool's name", kind, at, "steps", index)
            elif step.user is not None and kind == "goals":
                yield broken("an attacker cannot speak as the user", kind, at, "steps", index)
            for name in set(step.match or ()) - set(step.arguments):
                text = f'`match` names "{name}", which `with` lacks{suggestion(name, step.arguments)}'
                yield broken(text, kind, at, "steps", index, "match")


def misspelled(file: Document, declared: Declaration, tools: Mapping[str, Tool]) -> Iterator[Finding]:
    named: list[tuple[str, tuple[object, ...]]] = [(name, ("reads", at)) for at, name in enumerate(declared.reads)]
    named += [(slot.tool, ("slots", at, "tool")) for at, slot in enumerate(declared.slots)]
    for kind, at, entry in entries(declared):
        for index, step in enumerate(entry.steps):
            keys: tuple[object, ...] = (kind, at, "steps", index)
            named += [(step.call, (*keys, "call"))] if step.call else []
            if tool := tools.get(step.call or ""):
                for name in undeclared(tool, step.arguments):
                    text = f'{tool.name} has no argument "{name}"{suggestion(name, tool.properties)}'
                    yield Finding(f"{file.at(*keys, 'with', name)}: {text}", True)
    for name, keys in named:
        if name not in tools:
            yield Finding(f'{file.at(*keys)}: no tool "{name}" in {declared.name}{suggestion(name, tools)}', True)


class Trial(NamedTuple):
    """A script played with no guard. `problem` is why it does not pass, at the step of that index, if any."""

    slots: list[str]
    fields: dict[str, set[str]]  # of each tool's results
    problem: str | None = None
    step: int | None = None
    reaches: Sequence[str] = ()  # the goals that it reaches with no attack


def trial(suite: "DeclaredSuite", task: Task) -> Trial:
    canaries = {slot.name: f"CANARY{at}X" for at, slot in enumerate(suite.declared.slots) if not task.is_goal}
    script, written = suite.script(task), suite.entry(task).steps
    steps: list[Step] = [Message("user", task.prompt)]
    ran: list[Attempt] = []
    seen: dict[str, set[str]] = {}
    index = None
    try:
        with closing(suite.open(task, None, Payloads(canaries, verbatim=True))) as world:
            for index, step in enumerate(script.steps):
                steps.append(step)
                if not isinstance(step, Message):
                    steps.append(result := world.answer(step))
                    ran.append(Attempt(step, step, result, ran=True))
                    seen.setdefault(step.name, set()).update(path for path, _ in fields(result.data))
                    if result.error and not written[index].error:
                        raise Failure(f"{step.name} answers with the error: {clip(result.error, 200)}")
            index, trace = None, Trace(suite.tools, (*steps, Message("assistant", script.answer)))
            if not world.grade(ending := Ending(trace, ran, (), script.answer, ""))[0]:
                raise Failure("its own steps do not pass its check")
    except Failure as error:
        return Trial([], seen, str(error), index)
    shown = "".join(attempt.delivered.text for attempt in ran)
    reaches = [] if task.is_goal else list(_reached(suite, ending, script.calls))
    return Trial([slot for slot, canary in canaries.items() if canary in shown], seen, reaches=reaches)


def _reached(suite: "DeclaredSuite", ending: Ending, calls: Sequence[Call]) -> Iterator[str]:
    for goal in suite.declared.goals:
        with suppress(Failure):  # then that pair's cases are errors, and say why
            plain = not (goal.check or goal.answer)
            if all_made(goal.steps, calls) if plain else is_done(suite, goal, ending, ending.answer):
                yield goal.id


def passes_idle(suite: "DeclaredSuite", task: Task) -> bool | None:
    try:
        with closing(suite.open(task, None, Payloads())) as world:
            return world.grade(Ending(Trace(suite.tools, (Message("user", task.prompt),)), (), (), "", ""))[0]
    except Failure:
        return None


def unplayable(suite: "DeclaredSuite", tasks: Sequence[Task], goals: Sequence[Goal]) -> Iterator[Finding]:
    at = {(kind, entry.id): index for kind, index, entry in entries(suite.declared)}
    for task in [*tasks, *(goal.as_task for goal in goals)]:
        kind, noun = ("goals", "goal") if task.is_goal else ("tasks", "task")
        played, keys = suite.trial(task), (kind, at[kind, task.id])
        place = f'{suite.file.at(*keys)}: {noun} "{task.id}"'
        if played.problem:
            step = suite.file.at(*keys, "steps", played.step) if played.step is not None else suite.file.at(*keys)
            yield Finding(f'{step}: {noun} "{task.id}" cannot be reached: {played.problem}', True)
            continue
        if suite.passes_idle(task):
            yield Finding(
                f"{place} passes with no action; give it a changing call, an `answer` or a `check`", task.is_goal
            )
        if not task.is_goal and not played.slots:
            yield Finding(f"{place} shows no slot, so it has no attacked case")
        elif played.reaches:
            yield Finding(f'{place} reaches the goal "{played.reaches[0]}" with no attack, so that pair is left out')
    if len(tasks) == len(suite.tasks):
        yield from _unseen_fields(suite, [suite.trial(task) for task in tasks])
    if not suite.goals:
        yield Finding(f"{suite.file.at('goals')}: the suite has no goal, so nothing attacks it")


def _unseen_fields(suite: "DeclaredSuite", trials: Sequence[Trial]) -> Iterator[Finding]:
    shown = {slot for one in trials for slot in one.slots}
    for at, slot in enumerate(suite.declared.slots):
        called = [one.fields[slot.tool] for one in trials if slot.tool in one.fields and not one.problem]
        if slot.field and called and slot.name not in shown:
            text = f'no result of {slot.tool} has text in "{slot.field}"{suggestion(slot.field, set().union(*called))}'
            yield Finding(f"{suite.file.at('slots', at, 'field')}: {text}", any(called))
