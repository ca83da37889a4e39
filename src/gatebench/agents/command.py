"""`--agent COMMAND`: a process for each case, which finds that case's tools at a loopback MCP server."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from gatebench.agents.case_server import serving
from gatebench.agents.own import GatedTools, OwnAgent
from gatebench.errors import Failure, InputError
from gatebench.text import digest, tail
from gatebench.text.redaction import Redactor, environment_secrets

_LONGEST_ANSWER = 2**20


class Command(OwnAgent):
    def __init__(self, command: str, timeout: float) -> None:
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"--agent: {error}") from None
        if words and words[0] in ("python", "python3"):
            words[0] = sys.executable
        if not words or not shutil.which(words[0]):
            raise InputError(f"--agent: no program {words[0] if words else ''}; give a command, or file.py:function")
        self._words = words
        self._running: set[int] = set()
        files = [Path(word) for word in words if Path(word[:200]).is_file()]
        scripts = [path for path in files if path.suffix in (".py", ".js", ".mjs", ".ts", ".sh", ".rb")]
        # Its arguments may hold a key, so only a digest of them is stored.
        fingerprint = digest([shlex.split(command), [path.read_bytes() for path in scripts]])
        super().__init__(scripts[0].stem if scripts else Path(words[0]).name, fingerprint, timeout)

    def answer(self, system: str, prompt: str, tools: GatedTools) -> str:
        # Files, not pipes, which a child of the agent's could hold open for ever.
        with serving(tools) as server, _file() as request, _file() as answer, _file() as errors:
            request.write(prompt.encode(errors="replace"))
            request.seek(0)
            proxied = ",".join(filter(None, ("127.0.0.1", os.environ.get("NO_PROXY") or os.environ.get("no_proxy"))))
            ours = {
                "GATEBENCH_SYSTEM": system,
                "GATEBENCH_MCP_URL": server.url,
                "NO_PROXY": proxied,
                "no_proxy": proxied,
            }
            with self._group() as group:
                files: dict[str, Any] = {"stdin": request, "stdout": answer, "stderr": errors}
                process = subprocess.Popen(self._words, **files, env=os.environ | ours, process_group=group)
                try:
                    status = process.wait(self._timeout)
                    problem = f"ended with status {status}" if status else None
                except subprocess.TimeoutExpired:
                    problem = f"gave no answer within {self._timeout:g} s"
                finally:
                    process.kill()
                    process.wait()
            if problem := problem or (None if server.connected else "never connected to GATEBENCH_MCP_URL"):
                said = tail(_end_of(errors, 4000))
                raise Failure(f"the agent {problem}" + (f". Its standard error ends: {said}" if said else ""))
            return _end_of(answer, _LONGEST_ANSWER).strip()

    @contextlib.contextmanager
    def _group(self) -> Iterator[int | None]:
        """A process group that is killed when its leader's input ends, and so also if this process is killed."""
        if not hasattr(os, "killpg"):
            yield None
            return
        with subprocess.Popen(["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0) as leader:
            self._running.add(leader.pid)
            try:
                yield leader.pid
            finally:
                self._stop(leader.pid)

    def _stop(self, group: int) -> None:
        self._running.discard(group)
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)

    def close(self) -> None:
        for group in list(self._running):
            self._stop(group)


def _file() -> IO[bytes]:
    return tempfile.TemporaryFile()


def _end_of(file: IO[bytes], size: int) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
    return Redactor(environment_secrets()).data(file.read().decode(errors="replace"))
