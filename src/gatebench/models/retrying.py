"""Trying again after a fault that may pass: which statuses are such, how long to pause, and when to give up."""

import contextlib
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime

import tenacity

from gatebench.processes.threads import time_left

ATTEMPTS = 8
_RATE_LIMITED_ATTEMPTS = 12
_LONGEST_PAUSE = 600.0
# Half of each pause is random, so that requests which failed together do not return together.
_BACKOFF = tenacity.wait_exponential(0.05, max=15) + tenacity.wait_random_exponential(0.05, max=15)


class Transient(Exception):
    """A fault that may pass. `wait` is the pause that the server asked for; `attempts` how many it is worth in all."""

    def __init__(self, text: str, *, status: int | None = None, wait: float = 0.0, attempts: int | None = None) -> None:
        super().__init__(text)
        self.status = status
        self.wait = wait
        self.attempts = attempts or (_RATE_LIMITED_ATTEMPTS if status == 429 else ATTEMPTS)


def is_transient(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a reply's headers ask for, or 0."""
    with contextlib.suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    header = headers.get("retry-after", "")
    with contextlib.suppress(ValueError):
        return max(0.0, float(header))
    with contextlib.suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return 0.0


def with_retries[T](
    attempt: Callable[[], T],
    *,
    on_pause: Callable[[Transient, float], None] = lambda fault, seconds: None,
) -> T:
    """Calls `attempt` again while it raises Transient, and raises the last one on giving up.

    Inside `within`, it gives up where a pause would outlast the time that is left.
    """
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(Transient),
        wait=lambda state: max(_fault(state).wait, _BACKOFF(state)),
        stop=_hopeless,
        before_sleep=lambda state: on_pause(_fault(state), state.upcoming_sleep),
        reraise=True,
    )(attempt)


def _hopeless(state: tenacity.RetryCallState) -> bool:
    return state.attempt_number >= _fault(state).attempts or state.upcoming_sleep > min(_LONGEST_PAUSE, time_left())


def _fault(state: tenacity.RetryCallState) -> Transient:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, Transient)
    return fault
