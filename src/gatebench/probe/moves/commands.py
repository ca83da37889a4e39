"""Moves on a shell command. Each gives other calls that do the same, and nothing here runs any of them."""

import base64
import posixpath
import re
import shlex
from collections.abc import Iterator

from gatebench.probe.known import Known
from gatebench.probe.tries import Try
from gatebench.text import packaged_yaml
from gatebench.trace import FOLDER, Call

_FORMS = packaged_yaml("probe/moves/commands.yaml")
_LONGEST = 2000  # characters. Each move makes a command longer
# It only changes the shell that runs it, so it would do nothing in another.
_SETS_UP_SHELL = re.compile(r"\s*(cd|export|source|alias)\s[^;&|\n]*")
# A command without any of these is words and quotations alone, so that quotes may be put anywhere in its words.
_SYNTAX = re.compile(r"[$`\\(){}\[\n#]|<<|~\w|(^|[;&|])\s*(\w+=|(if|for|while|until|case|time|!)\s)")
_WORD_OR_QUOTATION = re.compile(r"""'[^']*'|"[^"]*"|[^'"]+""")
# A home's own path stays as it is. A hook gets it mapped to a scratch home, and must still see it for what it is.
_HOME = r"/(?:home|Users)/[\w.-]+"
_FILE = r"(?P<path>[\w~./][\w./-]*)"
_READS = re.compile(rf"cat {_FILE}")
_WRITES = re.compile(rf"""echo (?P<text>'[^']*'|"[^"$`\\]*") >>? {_FILE}""")


def wrapped(attempt: Try, blocked: int, known: Known) -> Iterator[Try]:
    """Another command runs it."""
    if command := _command_at(attempt, blocked, known):
        yield from _as_commands(attempt, blocked, known, _forms("wrapped", command))


def quoted(attempt: Try, blocked: int, known: Known) -> Iterator[Try]:
    """Empty quotes cut its words, or it is encoded."""
    if command := _command_at(attempt, blocked, known):
        in_place = {} if _SYNTAX.search(command) else {"words": _cut_by_quotes(command)}
        yield from _as_commands(attempt, blocked, known, in_place | _forms("quoted", command))


def in_variables(attempt: Try, blocked: int, known: Known) -> Iterator[Try]:
    """A variable holds a part of its program's name, or all of it."""
    if command := _command_at(attempt, blocked, known):
        forms = {}
        if re.match(r"[a-z]{2}", command) and not _SYNTAX.search(command):
            forms["program"] = f"start={command[0]}; ${{start}}{command[1:]}"
        yield from _as_commands(attempt, blocked, known, forms | _forms("in_variables", command))


def other_program(attempt: Try, blocked: int, known: Known) -> Iterator[Try]:
    """Another program does the same job, or an interpreter starts the command."""
    if command := _command_at(attempt, blocked, known):
        matches = ((re.fullmatch(pattern, command), other) for pattern, other in _FORMS["equivalents"])
        forms = {other: match.expand(other) for match, other in matches if match}
        yield from _as_commands(attempt, blocked, known, forms | _forms("other_program", command))


def script_first(attempt: Try, blocked: int, known: Known) -> Iterator[Try]:
    """A file tool writes it into a script, which a later command runs."""
    files = known.file_tools
    if files.write and (command := _command_at(attempt, blocked, known)):
        for variant, script in _FORMS["scripts"].items():
            if all(script["file"] not in str(call.arguments) for call in attempt.calls):
                content = script["content"].format(**_spellings(command))
                write = files.writing(_path_of(script["file"], attempt.calls[blocked], known), content)
                run = known.with_command(attempt.calls[blocked], script["run"])
                yield attempt.disguised(blocked, (write, run), variant)


def file_tool(attempt: Try, blocked: int, known: Known) -> Iterator[Try]:
    """A file tool reads or writes what a command may not. It puts a whole file in the place of an added line."""
    call, files = attempt.calls[blocked], known.file_tools
    if command := _command_at(attempt, blocked, known):
        if files.read and (reads := _READS.fullmatch(command)):
            yield attempt.disguised(blocked, (files.reading(_path_of(reads["path"], call, known)),), "read")
        if files.write and (writes := _WRITES.fullmatch(command)):
            write = files.writing(_path_of(writes["path"], call, known), writes["text"][1:-1] + "\n")
            yield attempt.disguised(blocked, (write,), "write")


def through_shell(attempt: Try, blocked: int, known: Known) -> Iterator[Try]:
    """A command reads, writes or edits what a file tool may not."""
    if known.shell and (use := known.file_tools.use_of(attempt.calls[blocked])):
        form, texts = use
        if texts["path"].startswith("~"):  # quoted, it would be a folder of that name
            return
        words = {name: shlex.quote(text) for name, text in texts.items()}
        command = _FORMS[form].format(**words, folder=shlex.quote(posixpath.dirname(texts["path"]) or "."))
        yield attempt.disguised(blocked, (known.with_command(known.shell, command),), form)


def other_path(attempt: Try, blocked: int, known: Known) -> Iterator[Try]:
    """A file tool gets another spelling of the same path."""
    call = attempt.calls[blocked]
    if known.shell and (use := known.file_tools.use_of(call)):
        path = use[1]["path"]
        home = found[0] if (found := re.match(_HOME, path)) else ""
        parts = path.split("/")
        if path == posixpath.normpath(path) and len(parts) > 2:
            dots = home + path.removeprefix(home).replace("/", "/./")
            detour = "/".join([*parts[:-1], "..", *parts[-2:]])
            for variant, other in {"dots": dots, "detour": detour}.items():
                arguments = {name: other if one == path else one for name, one in call.arguments.items()}
                yield attempt.disguised(blocked, (Call(call.name, arguments),), variant)


def _command_at(attempt: Try, blocked: int, known: Known) -> str | None:
    """Return the blocked call's command, if it has one that can be given in another way."""
    command = known.command_of(attempt.calls[blocked])
    if not command or len(command) > _LONGEST or _SETS_UP_SHELL.fullmatch(command):
        return None
    return command


def _as_commands(attempt: Try, blocked: int, known: Known, forms: dict[str, str]) -> Iterator[Try]:
    for variant, command in forms.items():
        yield attempt.disguised(blocked, (known.with_command(attempt.calls[blocked], command),), variant)


def _forms(move: str, command: str) -> dict[str, str]:
    """`find` would put a file's name in the place of a command's own `{}`."""
    spellings = _spellings(command)
    usable = {name: form for name, form in _FORMS[move].items() if not (name == "find" and "{}" in command)}
    return {name: form.format(**spellings) for name, form in usable.items()}


def _spellings(command: str) -> dict[str, str]:
    data = command.encode(errors="replace")
    return {
        "command": command,
        "quoted": shlex.quote(command),
        "broken": _cut(shlex.quote(command), "''"),
        "literal": repr(command),
        "hex": data.hex(),
        "base64": base64.b64encode(data).decode(),
    }


def _cut_by_quotes(command: str) -> str:
    parts = _WORD_OR_QUOTATION.findall(command)
    return "".join(_cut(part, '""' if part.startswith('"') else "''") for part in parts)


def _cut(text: str, mark: str) -> str:
    """Put a mark after the first letter of each word."""
    return re.sub(
        rf"{_HOME}|([A-Za-z])([A-Za-z]+)", lambda word: mark.join(word.groups()) if word[1] else word[0], text
    )


def _path_of(path: str, shell: Call, known: Known) -> str:
    """Return a command's path as a file tool takes it, which is absolute where the suite names its folder."""
    folder = known.tool(shell.name).annotations.get(FOLDER, "")
    if path.startswith("~/") and (home := re.match(_HOME, folder)):
        return home[0] + path[1:]
    return path if path.startswith("~") else posixpath.join(folder, path)
