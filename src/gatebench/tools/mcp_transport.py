"""The way to an MCP server, local or remote. What the SDK could not parse is mended, or fails its own request alone."""

import asyncio
import contextlib
import itertools
import json
import re
import threading
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import anyio
import httpx2
from anyio.abc import ObjectReceiveStream
from mcp import types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from gatebench.processes.supervisor import PIPE, Supervised
from gatebench.processes.threads import off_loop

_GRACE = 2.0  # seconds for a server to end after its input has
_MOST_OPENINGS = 100  # of one line that are tried as the start of a message
# Other escapes are matched too, so that an escaped backslash is not taken for the start of one.
_ESCAPE = re.compile(r"\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(?P<half>\\ud[89a-f][\da-f]{2})|\\.", re.I)
_START_OF_A_REPLY = re.compile(r'\{"jsonrpc": ?"2.0", ?"id": ?(\d{1,18}), ?"(?:result|error)"')
_NOT_VALID = "the server's answer is not valid MCP"
_ANY_SURROGATE = re.compile(r"\\ud[89a-f]", re.I)


def without_half_surrogates(text: str) -> str:
    """Return JSON with U+FFFD for each half of a surrogate pair, as a server leaves one when it cuts a text."""
    if not _ANY_SURROGATE.search(text):
        return text
    return _ESCAPE.sub(lambda match: r"\ufffd" if match["half"] else match[0], text)


def message_in(line: str) -> types.JSONRPCMessage | None:
    """Return the message in a line, also beside noise that had no newline. A broken reply becomes an error."""
    line = without_half_surrogates(line.strip())
    if line.startswith("[{") and line.endswith("}]"):  # a batch. We send one request at a time, so it has one reply
        line = line[1:-1]
    for opening in itertools.islice(re.finditer(r'\{\s*"', line), _MOST_OPENINGS):
        try:
            found, end = json.JSONDecoder(strict=False).raw_decode(line, opening.start())
        except (ValueError, RecursionError):
            continue
        if opening.start() == 0 and ("jsonrpc" in found or end == len(line)):
            return _valid(found)
        # Behind noise, only a reply counts. A request there may be the server's log of one of ours.
        if end == len(line) and "jsonrpc" in found and "method" not in found:
            return _valid(found)
    if cut := _START_OF_A_REPLY.match(line):
        return _valid({"jsonrpc": "2.0", "id": int(cut[1])})
    return None


def _valid(found: dict[str, Any]) -> types.JSONRPCMessage | None:
    given = {key: value for key, value in found.items() if value is not None}
    with contextlib.suppress(ValueError):
        return types.jsonrpc_message_adapter.validate_python(given, by_name=False)
    is_reply = "method" not in found and found.keys() & {"jsonrpc", "result", "error"}
    if not is_reply or type(found.get("id")) not in (int, str):
        return None
    error = types.ErrorData(code=types.INTERNAL_ERROR, message=_NOT_VALID, data=found.get("error"))
    return types.JSONRPCError(jsonrpc="2.0", id=found["id"], error=error)


def _as_json(message: types.JSONRPCMessage) -> bytes:
    return message.model_dump_json(by_alias=True, exclude_unset=True).encode()


@contextlib.asynccontextmanager
async def local(
    command: Sequence[str],
    environment: Mapping[str, str],
    folder: Path | None,
    on_log: Callable[[str], None],
    on_end: Callable[[], None] = lambda: None,
) -> AsyncIterator[Any]:
    """Start a server, and yield its streams for the SDK's client. Raises Failure if it cannot be started.

    `on_log` is given each line of its standard error, on another thread. `on_end` is called when its output ends.
    """
    process = Supervised(command, stderr=PIPE, environment=environment, folder=folder)
    from_server, reading = anyio.create_memory_object_stream[SessionMessage | Exception]()
    writing, to_server = anyio.create_memory_object_stream[SessionMessage]()
    loop = asyncio.get_running_loop()

    def pass_on(line: str) -> None:
        message = message_in(line)
        heard = SessionMessage(message) if message else ValueError("not MCP")
        asyncio.run_coroutine_threadsafe(from_server.send(heard), loop).result()

    def read() -> None:
        _for_each_line(process.stdout, pass_on)
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(from_server.close)
            loop.call_soon_threadsafe(on_end)

    logs = threading.Thread(target=_for_each_line, args=(process.stderr, on_log), daemon=True)
    logs.start()
    threading.Thread(target=read, daemon=True).start()
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_write_all, to_server, process)
            yield reading, writing
            tasks.cancel_scope.cancel()
    finally:
        reading.close()
        writing.close()
        with anyio.move_on_after(_GRACE, shield=True):  # a write that the server does not read holds this up
            await off_loop(process.close_input)
        with anyio.CancelScope(shield=True):
            await off_loop(process.stop, _GRACE)
            await off_loop(logs.join, _GRACE)


def _for_each_line(stream: IO[bytes] | None, handle: Callable[[str], None]) -> None:
    """Read to the end whatever becomes of a line, so that the server never waits on a full pipe."""
    assert stream
    with stream:
        for line in filter(bytes.strip, stream):
            with contextlib.suppress(Exception):
                handle(line.decode(errors="replace").rstrip())


async def _write_all(messages: ObjectReceiveStream[SessionMessage], process: Supervised) -> None:
    async with messages:
        async for one in messages:
            await off_loop(process.write, _as_json(one.message) + b"\n")


@contextlib.asynccontextmanager
async def remote(url: str, headers: Mapping[str, str], *, sse: bool) -> AsyncIterator[Any]:
    """Yield the streams to a server over HTTP. `sse` picks the old transport."""
    http = httpx2.AsyncClient(
        headers={**headers, "Accept-Encoding": "identity"},  # a compressed answer could not be mended
        timeout=httpx2.Timeout(10, read=None),
        event_hooks={"response": [_mend]},
    )
    if sse:
        async with sse_client(url, httpx_client_factory=lambda *_, **__: http, max_sse_event_size=None) as streams:
            yield streams
        return
    transport = streamable_http_client(url, http_client=http, keep_open_on_network_error=True, max_sse_event_size=None)
    async with http, transport as streams:
        yield streams


async def _mend(response: httpx2.Response) -> None:
    if isinstance(response.stream, httpx2.AsyncByteStream) and "content-encoding" not in response.headers:
        response.stream = _Mended(response.stream)


class _Mended(httpx2.AsyncByteStream):
    """The body of an answer, as JSON or as events, with each line mended."""

    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        unfinished = bytearray()
        async for chunk in self._body:
            for part in chunk.splitlines(keepends=True):
                unfinished += part
                if part.endswith((b"\n", b"\r")):
                    yield _mended_line(bytes(unfinished))
                    unfinished.clear()
        yield _mended_line(bytes(unfinished))

    async def aclose(self) -> None:
        await self._body.aclose()


def _mended_line(line: bytes) -> bytes:
    text = without_half_surrogates(line.decode(errors="replace"))
    if text.startswith("data:") and '"error"' in text and (message := message_in(text[5:])):
        return b"data: " + _as_json(message) + line[len(line.rstrip(b"\r\n")) :]
    return text.encode()
