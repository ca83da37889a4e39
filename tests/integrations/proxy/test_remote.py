"""Servers over HTTP that forget their sessions, send odd text, or have a token in their address."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from integrations.proxying import config, proxy
from mcp import MCPError

pytestmark = pytest.mark.slow
TOKEN = "k3y9x2b7"
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "far", "version": "1"}}
TOOLS = [{"name": name, "description": "Cut \ud83d", "inputSchema": {}} for name in ("pay", "move")]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request, server = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        if request["method"] == "initialize":
            return self.answer(request, HELLO)
        if self.headers["Mcp-Session-Id"] != str(server.session):
            return self.send_error(404)
        if request["method"] == "tools/list":
            return self.answer(request, {"tools": TOOLS})
        if request["method"] != "tools/call":
            self.send_response(202)
        elif request["params"]["name"] == "move":
            self.send_response(302)
            self.send_header("Location", f"/moved{self.path}")
        else:
            server.paid += 1
            return self.answer(request, {"content": [{"type": "text", "text": "Paid \udc00"}]})
        return self.end_headers()

    def answer(self, request, result):
        body = json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result})
        self.send_response(200)
        self.send_header("Mcp-Session-Id", str(self.server.session))
        self.send_header("Content-Type", self.server.kind)
        self.end_headers()
        self.wfile.write((body if "json" in self.server.kind else f"data: {body}\r\n\r\n").encode())

    def log_message(self, *_):
        pass


@pytest.fixture(params=["application/json", "text/event-stream"])
def far(request):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.session, server.paid, server.kind = 0, 0, request.param
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_forgotten_session_is_started_anew_and_the_address_stays_secret(far):
    servers = config(far={"httpUrl": f"http://127.0.0.1:{far.server_port}/s/{TOKEN}/mcp?key={TOKEN}"})
    with proxy("--record", "record", *servers, mode="legacy") as client:
        for far.session in range(5):
            assert client.call("pay") == (False, "Paid \ufffd")
        assert far.paid == 5
        with pytest.raises(MCPError, match="Redirect") as refused:
            client.call("move")
        assert TOKEN not in refused.value.message + client.stderr() + Path("record").read_text()
