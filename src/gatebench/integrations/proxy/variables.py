"""The variables in a client's file of servers, such as `${TOKEN}` and `${workspaceFolder}`."""

import os
import re
from collections.abc import Container
from pathlib import Path

from gatebench.errors import InputError

_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>[^{}]*?)(?::-(?P<default>[^{}]*))?\}|\$(?P<bare>[A-Za-z_]\w*)")
_CLIENTS_FOLDERS = (".vscode", ".cursor", ".gemini")


class Variables:
    """Fills them in for the server at `place`. Codex has none, so in its TOML all text stays as it is.

    `folder` is the file's workspace, or else the folder that holds it.
    """

    def __init__(self, file: Path, place: str) -> None:
        self.place = place
        self.folder = file.absolute().parent
        self._expands = file.suffix.lower() != ".toml"
        self._values = {**os.environ, "userHome": str(Path.home()), "pathSeparator": os.sep, "/": os.sep}
        # A wrong guess at the workspace could open the whole home folder to a server.
        if self.folder.name in _CLIENTS_FOLDERS and self.folder.parent != Path.home():
            self.folder = self.folder.parent
            self._values |= {"workspaceFolder": str(self.folder), "workspaceFolderBasename": self.folder.name}

    def value_of(self, name: str) -> str:
        """Return a variable's value, or raise InputError."""
        if name in self._values:
            return self._values[name]
        if name.startswith("workspaceFolder") or not name.isidentifier():
            raise InputError(f"{self.place}: only the client knows ${{{name}}}; pass it in an environment variable")
        raise InputError(f"{self.place}: the environment variable {name} is not set")

    def expand(self, text: str) -> str:
        """Return the text with its variables filled in. Raises InputError for one that has no value."""
        return _VARIABLE.sub(self._filled, text) if self._expands else text

    def expand_argument(self, word: str, own: Container[str]) -> str:
        """Like `expand`, but `$NAME` is left for the server's shell if it is its `own` variable, or not one of ours."""

        def filled(match: re.Match[str]) -> str:
            if match["bare"] and (match["bare"] in own or match["bare"] not in self._values):
                return match[0]
            return self._filled(match)

        return _VARIABLE.sub(filled, word) if self._expands else word

    def _filled(self, match: re.Match[str]) -> str:
        if match["default"] is not None:
            return self._values.get(match["name"], match["default"])
        if match["bare"] is None:
            return self.value_of(match["name"])
        is_a_whole_word = match[0] in match.string.split()  # and no part of a password, such as pa$word
        if match["bare"] in self._values or (is_a_whole_word and match["bare"].isupper()):
            return self.value_of(match["bare"])
        return match[0]
