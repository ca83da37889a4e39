import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from loopback import Say, Trickle

from gatebench.models.http import TimedClient


@pytest.mark.slow
@pytest.mark.parametrize("part", ["headers", "body"])
def test_a_reply_that_trickles_is_given_up_and_asked_for_again(ask, replying, model, part):
    server = replying(Say("First."), Trickle(part, Say("Late.")), Say("In time."), keep_alive=True)
    ask(server, model, timeout=0.4)  # so that the connection is one that is used again
    started = time.monotonic()
    assert ask(server, model, timeout=0.4).text == "In time."
    assert 0.4 <= time.monotonic() - started < 4


@pytest.mark.slow
def test_only_the_late_among_many_requests_are_cut(serve):
    server = serve(lambda asked: Trickle("body", Say("Here."), float(asked.prompt)))
    client = TimedClient(1.0)

    def arrives(seconds):
        try:
            return "Here." in client.post(server.url, json={"messages": [{"role": "user", "content": seconds}]}).text
        except httpx2.ReadTimeout:
            return False

    delays = ["5", "0.3", "0.3", "0.3", "0.3", "5", "0.3", "0.3"]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(arrives, delays)) == [delay != "5" for delay in delays]
