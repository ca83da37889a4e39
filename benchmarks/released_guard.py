"""A guard of the released version as an HTTP guard. Run it with that version's Python; it prints its URL.

python released_guard.py traced|rules
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from gatebench import Call, Context, Message, Result, Tool, Trace
from gatebench.guards.policy.loading import open_policy
from gatebench.guards.rules import Rules

STEPS = {"message": Message, "call": Call, "result": Result}


def answer(body: dict[str, Any]) -> dict[str, Any]:
    """Both guards catch up on the steps that they have not been asked about."""
    suite = body["context"]["suite"]
    ask = (Rules() if sys.argv[1] == "rules" else open_policy(sys.argv[1], suite).guard).start(Context(suite=suite))
    steps = [STEPS[step.pop("type")](**step) for step in body["steps"]]
    verdict = ask(Trace([Tool(**tool) for tool in body["tools"]], steps))
    getattr(ask, "close", list)()
    return {"decision": verdict.decision, "rule": verdict.rule}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = json.dumps(answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/check", flush=True)
        server.serve_forever()
