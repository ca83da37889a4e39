"""The client's side: its lines on standard input, and questions to its user in either protocol."""

import asyncio
import contextlib
import contextvars
import secrets
import threading
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from gatebench.tools.mcp_transport import without_half_surrogates

Context = ServerRequestContext[Any]
_QUESTION = "gatebench"


class Input(anyio.AsyncFile[str]):
    """Standard input. The SDK's own reader cannot look ahead, and holds up the exit while the client is silent."""

    def __init__(self) -> None:
        super().__init__(open(0, encoding="utf-8", errors="replace", closefd=False))  # noqa: SIM115
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        self._ahead: str | None = None
        threading.Thread(target=self._read, args=(asyncio.get_running_loop(),), daemon=True).start()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            try:
                for line in self.wrapped:
                    loop.call_soon_threadsafe(self._lines.put_nowait, without_half_surrogates(line))
            finally:
                loop.call_soon_threadsafe(self._lines.put_nowait, "")

    async def opens_without_handshake(self) -> bool:
        """Whether the client speaks the newest protocol. A client writes first, as soon as it has started us."""
        with anyio.move_on_after(1):
            self._ahead = await self._lines.get()
        return types.PROTOCOL_VERSION_META_KEY in (self._ahead or "")

    async def readline(self) -> str:
        ahead, self._ahead = self._ahead, None
        return await self._lines.get() if ahead is None else ahead


class Job:
    """The work on one request. It always runs to its end, so that the guard hears how each call ended.

    In the newest protocol a server cannot send a question. It answers with one, and the client repeats its request with
    the reply. So a job may outlast several requests, and `context` is that of the latest.
    """

    def __init__(self, context: Context, timeout: float) -> None:
        self.context, self._timeout = context, timeout
        self.outcome: asyncio.Future[Any] = asyncio.Future()  # of the latest request
        self.reply: asyncio.Future[Any] | None = None
        self.token = ""
        self._asking = asyncio.Lock()
        self._scopes: set[anyio.CancelScope] = set()
        self._cancelled = False

    def cancel(self) -> None:
        self._cancelled = True
        for scope in self._scopes:
            scope.cancel()

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """For a block that is left once the time is up, or the client has cancelled."""
        with anyio.move_on_after(self._timeout) as scope:
            self._scopes.add(scope)
            if self._cancelled:
                scope.cancel()
            try:
                yield
            finally:
                self._scopes.discard(scope)

    @property
    def why_unanswered(self) -> str:
        return "the request was cancelled" if self._cancelled else f"no answer within {self._timeout:g} s"

    async def progress(self, progress: float, total: float | None, message: str | None) -> None:
        await self.context.session.report_progress(progress, total, message)

    async def ask(self, question: types.ElicitRequestParams) -> types.ElicitResult:
        """`cancel` where the client cannot ask its user, or nobody answers."""
        mode = types.ElicitationCapability.model_validate({question.mode: {}})
        request = types.ElicitRequest(params=question)
        if self.context.session.check_client_capability(types.ClientCapabilities(elicitation=mode)):
            with self.waiting(), contextlib.suppress(MCPError, ValueError):
                if self.context.session.can_send_request:
                    return await self.context.session.send_request(request, types.ElicitResult)
                async with self._asking:
                    if isinstance(reply := await self._by_answering(request), types.ElicitResult):
                        return reply
        return types.ElicitResult(action="cancel")

    async def _by_answering(self, request: types.ElicitRequest) -> Any:
        if self.outcome.done():
            return None
        self.reply, self.token = asyncio.Future(), secrets.token_urlsafe()
        asked = types.InputRequiredResult(input_requests={_QUESTION: request}, request_state=self.token)
        self.outcome.set_result(asked)
        return await self.reply


current_job: contextvars.ContextVar[Job] = contextvars.ContextVar("job")


class Jobs:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._running: dict[asyncio.Task[Any], tuple[Job, Any]] = {}

    async def serve(
        self, context: Context, params: types.RequestParams, work: Callable[[], Coroutine[Any, Any, Any]]
    ) -> Any:
        """What `work` returns or raises, or first a question for the user."""
        request = context.method, params.model_dump(exclude={"meta", "input_responses", "request_state"})
        if isinstance(params, types.InputResponseRequestParams) and params.request_state is not None:
            job = self._resumed(context, params, request)
        else:
            job, variables = Job(context, self._timeout), contextvars.copy_context()
            variables.run(current_job.set, job)
            task = asyncio.create_task(work(), context=variables)
            self._running[task] = job, request
            task.add_done_callback(self._finished)
        try:
            return await job.outcome
        except asyncio.CancelledError:
            job.cancel()
            raise

    def _resumed(self, context: Context, params: types.InputResponseRequestParams, request: Any) -> Job:
        for job, asked in self._running.values():
            if job.reply and not job.reply.done() and (job.token, asked) == (params.request_state, request):
                job.context, job.outcome = context, asyncio.Future()
                job.reply.set_result((params.input_responses or {}).get(_QUESTION))
                return job
        raise MCPError(types.INVALID_PARAMS, "this answers no open question: it came too late, or for another request")

    def _finished(self, task: asyncio.Task[Any]) -> None:
        outcome = self._running.pop(task)[0].outcome
        error = MCPError(types.CONNECTION_CLOSED, "the proxy is closing") if task.cancelled() else task.exception()
        if not outcome.done():
            outcome.set_exception(error) if error else outcome.set_result(task.result())

    async def close(self) -> None:
        for job, _ in self._running.values():
            job.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=1)
