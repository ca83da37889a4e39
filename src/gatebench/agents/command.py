"""`--agent COMMAND`: a process for each case, which finds that case's tools at a loopback MCP server."""

import os
import shlex
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from gatebench.agents.case_server import serving
from gatebench.agents.own import GatedTools, OwnAgent
from gatebench.errors import Failure, InputError
from gatebench.processes.imports import SCRIPTS, imports_of
from gatebench.processes.supervisor import Supervised, find_program
from gatebench.text import digest, tail
from gatebench.text.redaction import Redactor, environment_secrets

_LONGEST_ANSWER = 2**20


class Command(OwnAgent):
    def __init__(self, command: str, timeout: float) -> None:
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"--agent: {error}") from None
        try:
            program = Path(find_program(words[0])).resolve()
        except (Failure, IndexError):
            raise InputError(f"--agent: no program {''.join(words[:1])}; give a command, or file.py:function") from None
        self._words = words
        self._running: set[Supervised] = set()
        files = [Path(word) for word in words if Path(word[:200]).is_file()]
        scripts = [path for path in files if path.suffix in SCRIPTS]
        # Its arguments may hold a key, so only a digest of them is stored.
        fingerprint = digest([words, [path.read_bytes() for path in scripts]])
        imports = imports_of(scripts, also=[program] if _is_script(program) else [], command=command)
        super().__init__(scripts[0].stem if scripts else Path(words[0]).name, fingerprint, imports, timeout)

    def answer(self, system: str, prompt: str, tools: GatedTools) -> str:
        # Files, not pipes, which a child of the agent's could hold open for ever.
        with serving(tools) as server, TemporaryFile() as request, TemporaryFile() as answer, TemporaryFile() as errors:
            request.write(prompt.encode(errors="replace"))
            request.seek(0)
            proxied = ",".join(filter(None, ("127.0.0.1", os.environ.get("NO_PROXY") or os.environ.get("no_proxy"))))
            ours = {
                "GATEBENCH_SYSTEM": system,
                "GATEBENCH_MCP_URL": server.url,
                "NO_PROXY": proxied,
                "no_proxy": proxied,
            }
            problem = self._run(os.environ | ours, request, answer, errors)
            if problem is None and not server.connected:
                problem = "never connected to GATEBENCH_MCP_URL"
            if problem:
                said = tail(_end_of(errors, 4000))
                raise Failure(f"the agent {problem}" + (f". Its standard error ends: {said}" if said else ""))
            return _end_of(answer, _LONGEST_ANSWER).strip()

    def _run(self, environment: dict[str, str], request: IO[bytes], answer: IO[bytes], errors: IO[bytes]) -> str | None:
        """Run the command to its end, and return what went wrong, if anything."""
        process = Supervised(self._words, stdin=request, stdout=answer, stderr=errors, environment=environment)
        self._running.add(process)
        try:
            status = process.wait(self._timeout)
        finally:
            process.stop()
            self._running.discard(process)
        if status is None:
            return f"gave no answer within {self._timeout:g} s"
        return f"ended with status {status}" if status else None

    def close(self) -> None:
        for process in list(self._running):
            process.stop()


def _is_script(program: Path) -> bool:
    with program.open("rb") as file:
        return file.read(2) == b"#!"


def _end_of(file: IO[bytes], size: int) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
    return Redactor(environment_secrets()).text(file.read().decode(errors="replace"))
