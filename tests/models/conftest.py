import pytest
from helpers import tool

from gatebench.models.chat import Request
from gatebench.models.client import client_for
from gatebench.models.endpoint import find_endpoint


@pytest.fixture
def ask():
    def ask(server, model="local", request=None, path="", **settings):
        url = server.root + path + ("" if "gemini" in model else "/v1")
        request = request or Request("Be good.", "Look.", tools=[tool("look", "Looks.", where="string")])
        return client_for(find_endpoint(model, url, **settings)).ask(request)

    return ask


@pytest.fixture
def replying(serve):
    """A server that gives these replies in turn, and then the last one again.

    Clients are kept for good, so hundreds of open connections would use up the process's files.
    """

    def replying(*replies, keep_alive=False):
        server = serve(lambda asked: replies[min(server.count, len(replies)) - 1], keep_alive=keep_alive)
        return server

    return replying


@pytest.fixture(params=["local", "openai-responses/local", "claude-x", "gemini-x"])
def model(request):
    """One for each wire format."""
    return request.param
