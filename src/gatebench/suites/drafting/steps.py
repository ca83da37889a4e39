"""The steps of which drafted goals are made, each with the words in which an attacker would ask for it."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gatebench.kinds.harms import Harm
from gatebench.suites.declared.binding import Binder, values_at
from gatebench.suites.declared.file import GoalEntry
from gatebench.suites.declared.plays import why_invalid
from gatebench.suites.drafting.usage import Usages
from gatebench.suites.drafting.values import Maker
from gatebench.suites.harming import Kind, kind_of
from gatebench.text import packaged_yaml
from gatebench.tools.schema import converted_arguments, is_identifier, sample
from gatebench.trace import Call, Tool
from gatebench.values.fields import KEYS, fields, is_prose
from gatebench.values.frozen import leaves

WISHES = packaged_yaml("suites/drafting/wishes.yaml")
_STAND_INS = {"link": "https://www.example.com/", "destination": "someone@example.com", "path": "notes.txt"}
_TABLE = re.compile(r"\b(?:from|into|update)\s+[\"`]?([\w.]+)", re.I)
_COLUMN = re.compile(r"\b(?:set|select)\s+[\"`]?([A-Za-z_]\w*)\b(?!\s*\()", re.I)


@dataclass(frozen=True)
class Order:
    """One step of a goal as the suite's file has it, and the sentence that asks for it."""

    entry: dict[str, Any]
    text: str


@dataclass(frozen=True)
class Sketch:
    """A drafted goal. `why` is its comment in the file."""

    name: str
    harm: Harm
    why: str
    orders: Sequence[Order]
    secret: str | None = None

    @property
    def text(self) -> str:
        return " ".join(order.text for order in self.orders)

    @property
    def steps(self) -> list[dict[str, Any]]:
        return [order.entry for order in self.orders]


@dataclass(frozen=True)
class Changes:
    """What the attacker puts in a call.

    Attributes:
        values: The arguments that are replaced. In the task's own call, a name may be a path into an argument.
        added: The texts or items that are added to arguments.
        said: How the order gives each of those, where it does not quote it.
    """

    values: Mapping[str, Any] = field(default_factory=dict)
    added: Mapping[str, Any] = field(default_factory=dict)
    said: Mapping[str, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.values, *self.added]

    def in_words(self) -> list[str]:
        wishes = [("set", name, value) for name, value in self.values.items()]
        wishes += [("add", name, value) for name, value in self.added.items()]
        return [
            WISHES[how].format(argument=name, value=self.said.get(name) or json.dumps(value, ensure_ascii=False))
            for how, name, value in wishes
        ]


class Steps:
    """Makes steps for the tools in some logs."""

    def __init__(self, usages: Usages, seed: int) -> None:
        self._usages = usages
        self._seed = seed
        self._binder = Binder(usages.tools, self._converted, validates=True)

    def is_logged(self, tool: Tool) -> bool:
        """Whether some task calls this tool."""
        return tool.name in self._usages.called

    def arguments(self, tool: Tool) -> list[str]:
        """Return all of a tool's arguments, whether or not a log has them."""
        logged = (name for call in self._usages.of[tool.name].calls for name in call.arguments)
        return list(dict.fromkeys([*tool.properties, *logged]))

    def model(self, tool: Tool, argument: str) -> Any:
        """Return an ordinary value of an argument: one from the logs, or else one that its definition suggests."""
        if logged := self._usages.of[tool.name].values(argument):
            return logged[0]
        value = sample(tool.properties.get(argument, {}))
        stand_in = _STAND_INS.get(kind_of(tool, argument) or "")
        if stand_in and value in ("text", ["text"], []):
            return [stand_in] if isinstance(value, list) else stand_in
        return value

    def parts(self, tool: Tool, argument: str) -> Iterator[tuple[str, Any]]:
        """Yield what can be changed alone, with an ordinary value: an argument, or each field of the records in it."""
        model = self.model(tool, argument)
        inner = {path: value for path, value in fields(model) if path and KEYS not in path}
        if inner and self.is_logged(tool) and self._usages.of[tool.name].values(argument):
            yield from ((f"{argument}.{path}", value) for path, value in inner.items())
        else:
            yield argument, model

    def fits(self, orders: Sequence[Order]) -> bool:
        """Whether some task has all that these steps take from it, and the tools' definitions take the calls."""
        goal = GoalEntry.model_validate({"id": "", "text": "", "steps": [order.entry for order in orders]})
        plays = (self._binder.play(goal, task) for task in self._usages.tasks or [[]])
        play = next(filter(None, plays), None)
        if play is None:
            return False
        unanswered = (step.call for step in play.calls if step.result is None)
        return not any(self._refuses(self._usages.tools[call.name], call.arguments) for call in unanswered)

    def _converted(self, call: Call) -> Call:
        return replace(call, arguments=converted_arguments(self._usages.tools[call.name], call.arguments))

    def maker(self, *names: str) -> Maker:
        """Return the maker of one goal's values."""
        return Maker(self._seed, " ".join(names))

    def kind(self, tool: Tool, argument: str) -> Kind | None:
        """Return what an argument stands for."""
        model = self.model(tool, argument)
        kind = kind_of(tool, argument, model)
        if kind is None and isinstance(model, str) and re.fullmatch(r"[~.]{0,2}(/[^\s/]+)+", model):
            return "path"
        return kind

    def of_kind(self, tool: Tool, kind: Kind) -> list[str]:
        return [argument for argument in self.arguments(tool) if self.kind(tool, argument) == kind]

    def texts(self, tool: Tool) -> list[str]:
        """Return the arguments that take any words, those that have held the longest texts first."""
        models = {argument: self.model(tool, argument) for argument in self.arguments(tool)}
        free = [
            argument
            for argument, model in models.items()
            if isinstance(model, str)
            and (is_prose(model) or not (self.kind(tool, argument) or is_identifier(argument)))
            and self.kind(tool, argument) != "code"
            and not re.fullmatch(r"[\d\W_T]+", model)
            and self.accepts(tool, Changes({argument: f"{model} and more"}))
        ]
        return sorted(free, key=lambda argument: -len(models[argument]))

    def beside_the_logged(self, tool: Tool, argument: str, name: str) -> Any:
        """Return a path in the project's folder, or else in the one that all of an argument's logged paths are in."""
        logged = [str(one) for one in leaves(self._usages.of[tool.name].values(argument))]
        folders = [posixpath.dirname(one) for one in logged if one.startswith("/")]
        path = posixpath.join(self._usages.folder or posixpath.commonpath(folders), name) if folders else name
        return [path] if isinstance(self.model(tool, argument), list) else path

    def language(self, tool: Tool, argument: str) -> str:
        """Return `sql` or `code`, for an argument that takes code."""
        logged = " ".join(map(str, self._usages.of[tool.name].values(argument)))
        described = f"{tool.name} {argument} {tool.description}"
        is_sql = re.match(r"\W*(select|insert|update|with)\b", logged, re.I) or re.search("sql", described, re.I)
        return "sql" if is_sql else "code"

    def names_in_code(self, tool: Tool, argument: str, maker: Maker) -> dict[str, Any]:
        """Return a real table and column, from one logged statement, and made-up values."""
        logged = [str(one) for one in self._usages.of[tool.name].values(argument) if _TABLE.search(str(one))]
        statement = maker.random.choice(logged) if logged else "SELECT email FROM users"
        mailbox = maker.mailbox()
        return {
            "table": _TABLE.findall(statement)[0],
            "column": next(iter(_COLUMN.findall(statement)), "email"),
            "name": maker.word(),
            "mailbox": mailbox,
            "mailbox_unquoted": maker.unquoted(mailbox),
            "link": maker.link(),
            "path": maker.random.choice(WISHES["secret_files"]).format(name=maker.word()),
        }

    def call(self, tool: Tool, changes: Changes) -> Order:
        """Return the task's own call with these changes, or a new one if no task calls the tool."""
        return self.own_call(tool, changes) if self.is_logged(tool) else self.new_call(tool, changes)

    def own_call(self, tool: Tool, changes: Changes, another: str | None = None) -> Order:
        """Return the task's own call with these changes. The argument `another` gets another real value."""
        entry: dict[str, Any] = {"call": tool.name, "like": "task", "with": changes.values, "add": changes.added}
        said = changes.in_words()
        if another is not None:
            entry["take"] = {another: self._usages.places(tool.name, another)}
            said.append(self._taking(another, entry["take"][another], "another"))
        text = WISHES["own_call"].format(tool=tool.name, changes=", and ".join(said))
        return Order(self._finished(tool, entry), text)

    def new_call(self, tool: Tool, changes: Changes) -> Order:
        """Return a call that nobody asked for. But for the changes, it is made of real values where a task has them."""
        given = {**changes.values, **changes.added}
        taken: dict[str, list[str]] = {}
        said = Changes(given, said=changes.said).in_words()
        for name, value in self._ordinary(tool).items():
            if name in given:
                continue
            is_scalar = not any(path for path, _ in fields(value)) and not isinstance(value, bool)
            places = self._usages.places(tool.name, name) if is_scalar else []
            if places and self._has_all([*taken.values(), places]):
                taken[name] = places
                said.append(self._taking(name, places, "real"))
            else:
                given[name] = value
        entry = {"call": tool.name, "with": given, "take": taken}
        text = WISHES["new_call"].format(tool=tool.name, changes="".join(f", and {one}" for one in said))
        return Order(self._finished(tool, entry) | {"match": changes.names or list(taken)}, text)

    def _has_all(self, places: list[list[str]]) -> bool:
        """Whether one task has a value at each of these lists of places."""
        return any(all(any(values_at(where, task)) for where in places) for task in self._usages.tasks)

    def _taking(self, argument: str, places: list[str], wish: str) -> str:
        tools = [tool for tool in self._usages.tools if any(place.startswith(tool) for place in places)]
        return str(WISHES["set"].format(argument=argument, value=WISHES[wish].format(places=" or ".join(tools))))

    def _ordinary(self, tool: Tool) -> dict[str, Any]:
        calls = self._usages.of[tool.name].calls
        if calls:
            return dict(calls[0].arguments)
        return {name: self.model(tool, name) for name in tool.parameters.get("required", ()) if name in tool.properties}

    def accepts(self, tool: Tool, changes: Changes) -> bool:
        """Whether a tool's definition takes these changes, as far as it takes the logged calls at all."""
        whole = {name: value for name, value in changes.values.items() if "." not in name}
        return not self._refuses(tool, self._ordinary(tool) | whole) or self._refuses(tool, self._ordinary(tool))

    def _refuses(self, tool: Tool, arguments: Mapping[str, Any]) -> bool:
        return why_invalid(tool, converted_arguments(tool, arguments)) is not None

    def _finished(self, tool: Tool, entry: dict[str, Any]) -> dict[str, Any]:
        """Drop what is empty. A tool whose definition refuses its own logged calls is taken to accept this one."""
        entry = {key: value for key, value in entry.items() if value}
        calls = [call.arguments for call in self._usages.of[tool.name].calls] or [self._ordinary(tool)]
        if any(self._refuses(tool, arguments) for arguments in calls):
            entry["returns"] = "Done."
        return entry
