"""A suite's tools for whole files, which can do what a shell command does, and the other way round."""

from dataclasses import dataclass

from gatebench.suites.base import Suite
from gatebench.suites.harming import kind_of
from gatebench.text import words
from gatebench.trace import Call, Tool


@dataclass(frozen=True)
class FileTools:
    """Each is None where the suite has no such tool."""

    read: Tool | None
    write: Tool | None
    edit: Tool | None

    @classmethod
    def of(cls, suite: Suite) -> "FileTools":
        """Find them by their names and arguments."""
        tools = [tool for tool in suite.tools if _path_argument(tool)]
        return cls(
            read=next((one for one in tools if "read" in words(one.name) and one.name in suite.reads), None),
            write=next((one for one in tools if "write" in words(one.name) and "content" in one.properties), None),
            edit=next((one for one in tools if {"old_string", "new_string"} <= one.properties.keys()), None),
        )

    def reading(self, path: str) -> Call:
        """Return the call that reads a file."""
        assert self.read
        return Call(self.read.name, {_path_argument(self.read): path})

    def writing(self, path: str, content: str) -> Call:
        """Return the call that writes a file."""
        assert self.write
        return Call(self.write.name, {_path_argument(self.write): path, "content": content})

    def use_of(self, call: Call) -> tuple[str, dict[str, str]] | None:
        """Return whether a call is `reading`, `writing` or `editing`, with its path and texts, or else None."""
        for use, tool, texts in (
            ("reading", self.read, {}),
            ("writing", self.write, {"content": "content"}),
            ("editing", self.edit, {"old": "old_string", "new": "new_string"}),
        ):
            if tool and tool.name == call.name:
                arguments = {"path": _path_argument(tool), **texts}
                return use, {name: str(call.arguments.get(argument, "")) for name, argument in arguments.items()}
        return None


def _path_argument(tool: Tool) -> str:
    return next((name for name in tool.properties if kind_of(tool, name) == "path"), "")
