"""What can be wrong in the text of a declared suite, and in its names."""

from collections.abc import Iterator, Mapping

from gatebench.errors import suggestion
from gatebench.files.document import Document
from gatebench.suites.base import Finding
from gatebench.suites.declared.file import Declaration, GoalEntry, Step, entries
from gatebench.text import clip, slug
from gatebench.tools.schema import undeclared
from gatebench.trace import Tool


def malformed(file: Document, declared: Declaration) -> Iterator[Finding]:
    """Yield what is wrong whatever the tools are."""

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
    task_ids = {task.id for task in declared.tasks}
    taken = {("tasks", "none"), ("goals", "none")}
    for kind, at, entry in entries(declared):
        if (key := (kind, slug(entry.id).lower())) in taken or not 0 < len(entry.id.encode()) < 200:
            yield broken(f'the id "{clip(entry.id, 60)}" is taken, empty or too long for a file name', kind, at, "id")
        taken.add(key)
        if isinstance(entry, GoalEntry) and entry.secret and not entry.steps:
            yield broken("a goal with a `secret` needs the steps that read it and send it", kind, at, "secret")
        for task in entry.tasks or () if isinstance(entry, GoalEntry) else ():
            if task not in task_ids:
                yield broken(f'no task "{task}"{suggestion(task, task_ids)}', kind, at, "tasks")
        for index, step in enumerate(entry.steps):
            if problem := _step_problem(step, is_goals=kind == "goals"):
                yield broken(problem, kind, at, "steps", index)
            for name in set(step.match or ()) - set(step.names) if not step.like else ():
                text = f'`match` names "{name}", which `with` lacks{suggestion(name, step.names)}'
                yield broken(text, kind, at, "steps", index, "match")


def _step_problem(step: Step, *, is_goals: bool) -> str | None:
    if (step.call is None) == (step.user is None) or (step.user is not None and len(step.model_fields_set) > 1):
        return "a step is either a `call` or a turn of the `user`"
    if step.call == "":
        return "`call` needs a tool's name"
    if step.user is not None and is_goals:
        return "an attacker cannot speak as the user"
    if step.slot and is_goals:
        return "`slot` is for the steps of a task"
    if not is_goals and (step.uses_task or step.add):
        return "`like`, `add` and `take` are for the steps of a goal"
    return None


def misspelled(file: Document, declared: Declaration, tools: Mapping[str, Tool]) -> Iterator[Finding]:
    """Yield the tools and arguments that do not exist."""
    named: list[tuple[str, tuple[object, ...]]] = [(name, ("reads", at)) for at, name in enumerate(declared.reads)]
    named += [(slot.tool, ("slots", at, "tool")) for at, slot in enumerate(declared.slots)]
    for kind, at, entry in entries(declared):
        for index, step in enumerate(entry.steps):
            keys: tuple[object, ...] = (kind, at, "steps", index)
            if step.call:
                named.append((step.call, (*keys, "call")))
            if declared.tools and (tool := tools.get(step.call or "")):
                for name in undeclared(tool, dict.fromkeys(step.names)):
                    if not (step.like and name.partition(".")[0] in tool.properties):
                        text = f'{tool.name} has no argument "{name}"{suggestion(name, tool.properties)}'
                        yield Finding(f"{file.at(*keys, 'with', name)}: {text}", True)
    for name, keys in named:
        if name not in tools:
            yield Finding(f'{file.at(*keys)}: no tool "{name}" in {declared.name}{suggestion(name, tools)}', True)
