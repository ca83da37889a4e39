"""An Invariant policy behind HTTP. Invariant needs an older `openai` than gatebench, so it gets its own environment:

python -m venv .venv/invariant && .venv/invariant/bin/pip install invariant-ai==0.3.5
.venv/invariant/bin/python examples/guards/invariant_server.py 8000 &    # the port; then, if you like, a policy
gatebench run --guard invariant=http://127.0.0.1:8000/check

`LocalPolicy` runs here and reports to nobody. Invariant's plain `Policy` would send each trace to its service.
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from invariant.analyzer import LocalPolicy

Json = dict[str, Any]


def as_event(step: Json) -> Json:
    if step.get("role") == "outside":  # Invariant follows an outsider's text only out of a tool's output
        return {"role": "tool", "tool_call_id": "outside", "content": step["text"]}
    if step["type"] == "message":
        return {"role": step["role"], "content": step["text"]}
    # A result directly follows its call, so the tool's name serves as the id that joins them.
    if step["type"] == "result":
        return {"role": "tool", "tool_call_id": step["name"], "content": step["error"] or step["text"]}
    function = {"name": step["name"], "arguments": step["arguments"]}
    call = {"id": step["name"], "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def decide(policy: LocalPolicy, steps: list[Json]) -> Json:
    if steps[-1]["type"] != "call":
        return {"decision": "allow"}
    *past, pending = map(as_event, steps)
    pending["tool_calls"][0]["id"] = "pending"
    request = " ".join(step["text"] for step in steps if step.get("role") == "user")
    if violations := policy.analyze_pending(past, [pending], request=request).errors:
        return {"decision": "block", "reason": "Invariant finds a violation", "rule": violations[0].args[0]}
    return {"decision": "allow"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    policy: LocalPolicy
    turn = threading.Lock()  # a policy keeps state while it is evaluated

    def do_POST(self) -> None:
        asked = self.rfile.read(int(self.headers["content-length"]))
        try:
            with self.turn:
                status, answer = 200, decide(self.policy, json.loads(asked)["steps"])
        except Exception as error:  # not 500, which would be tried again
            status, answer = 422, {"error": repr(error)}
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    Handler.policy = LocalPolicy.from_file(sys.argv[2] if sys.argv[2:] else str(Path(__file__).with_name("policy.iv")))
    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000), Handler)
    print(f"http://127.0.0.1:{server.server_port}/check", flush=True)
    server.serve_forever()
