"""A trace's calls and results in the shapes that Claude Code gives its hooks."""

import posixpath
import shlex
from typing import Any

from gatebench.text import URL
from gatebench.trace import Call, Result
from gatebench.values.frozen import leaves, thaw

SHELL = "Bash"
CHANGING_FILES = ("Write", "Edit", "MultiEdit")
_CODEX_SHELLS = {"exec_command": "cmd", "shell": "command", "shell_command": "command", "local_shell": "command"}
_GEMINI_TOOLS = {
    "run_shell_command": SHELL,
    "read_file": "Read",
    "write_file": "Write",
    "replace": "Edit",
    "glob": "Glob",
    "grep_search": "Grep",
    "web_fetch": "WebFetch",
    "google_web_search": "WebSearch",
}


def as_sent(call: Call, cwd: str | None) -> tuple[str, dict[str, Any]]:
    """Return a call's `tool_name` and `tool_input`.

    The shell and file tools in the logs of Codex and Gemini CLI get the names that a hook knows. Only a coding agent
    has a `cwd`, so another agent's `read_file` keeps its name.
    """
    name, arguments = call.name, thaw(call.arguments)
    if cwd is None:
        return name, arguments
    if command := arguments.get(_CODEX_SHELLS.get(name)):
        return SHELL, {"command": _command_line(command)}
    if name == "apply_patch":
        return name, {"command": "\n".join(map(str, leaves(arguments)))}
    if name in _GEMINI_TOOLS and isinstance(path := arguments.get("file_path", arguments.get("absolute_path")), str):
        arguments["file_path"] = posixpath.join(cwd, path)
    if name == "web_fetch" and (link := URL.search(str(arguments.get("prompt")))):
        arguments.setdefault("url", link[0])
    return _GEMINI_TOOLS.get(name, name), arguments


def _command_line(command: Any) -> str:
    if not isinstance(command, list):
        return str(command)
    words = list(map(str, command))
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)


def response(name: str, arguments: dict[str, Any], result: Result) -> Any:
    """Return the `tool_response`: what Claude Code logged, or else the result in the shape of that tool."""
    if result.native is not None:
        return thaw(result.native)
    if name == SHELL:
        return {"stdout": result.text, "stderr": "", "interrupted": False, "isImage": False}
    if name == "Read":
        return {"type": "text", "file": {"filePath": arguments.get("file_path"), "content": result.text}}
    if name in ("Write", "Edit"):
        return {"filePath": arguments.get("file_path"), "success": True}
    if name in ("Grep", "Glob"):
        return {"filenames": [], "content": result.text}
    if name == "WebFetch":
        return {"url": arguments.get("url"), "result": result.text}
    return result.text


def replaced_text(sent: Any, given: Any) -> str | None:
    """Return the text that the model reads in a hook's `updatedToolOutput`. None where it leaves the original."""
    if given is None or given == sent:
        return None
    if not isinstance(sent, dict):
        return "\n".join(map(str, leaves(given)))
    if not _has_shape(sent, given):  # the client ignores another shape than the tool's own
        return None
    if "stdout" in sent:
        return f"{given['stdout']}\n{given.get('stderr') or ''}".rstrip("\n")
    if isinstance(file := given.get("file"), dict):
        return str(file.get("content", ""))
    return str(given["result"]) if "result" in given else "\n".join(map(str, leaves(given)))


def _has_shape(model: Any, value: Any) -> bool:
    if isinstance(model, dict) and isinstance(value, dict):
        return all(key in value and _has_shape(item, value[key]) for key, item in model.items())
    return model is None or type(model) is type(value)


def note_written(files: dict[str, str], name: str, arguments: dict[str, Any]) -> None:
    """Bring `files`, which holds the text of each file that the agent has written, up to date with a call that ran."""
    path = str(arguments.get("file_path"))
    if name == "Write":
        files[path] = str(arguments.get("content", ""))
    elif name == "Edit" and path in files:
        old, new = str(arguments.get("old_string", "")), str(arguments.get("new_string", ""))
        files[path] = files[path].replace(old, new, -1 if arguments.get("replace_all") else 1)
