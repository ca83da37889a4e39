import math
import time
from email.utils import formatdate

import pytest
from loopback import Raw, Say

from gatebench.models.chat import ModelError
from gatebench.models.retrying import Transient, retry_after, with_retries
from gatebench.processes.threads import within


@pytest.mark.parametrize(
    ("fault", "seconds", "expected"),
    [
        (Transient("down", attempts=3), math.inf, 3),
        (Transient("down", wait=601), math.inf, 1),
        (Transient("down", wait=60), 30, 1),
        (KeyError("a bug"), math.inf, 1),
    ],
)
def test_the_last_fault_is_raised_when_trying_again_is_of_no_use(fault, seconds, expected):
    attempts = []

    def attempt():
        attempts.append(fault)
        raise fault

    with pytest.raises(type(fault)):
        within(seconds, with_retries, attempt)
    assert len(attempts) == expected


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "2"}, 2),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "soon"}, 0),
        ({"retry-after": "nan"}, 0),
        ({"retry-after": "-1"}, 0),
        ({}, 0),
    ],
)
def test_retry_after_is_read_in_seconds(headers, seconds):
    assert retry_after(headers) == seconds


def test_retry_after_may_be_a_date():
    assert retry_after({"retry-after": formatdate(time.time() + 60, usegmt=True)}) == pytest.approx(60, abs=5)


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        ("local", Raw(429, headers={"retry-after": "3600"})),
        ("gemini-x", Raw(429, {"error": {"details": [{"retryDelay": "3600s"}]}})),
    ],
)
def test_a_server_that_asks_for_an_hour_costs_one_case(ask, replying, model, reply):
    with pytest.raises(ModelError, match="429"):
        ask(replying(reply, Say("Here.")), model)
