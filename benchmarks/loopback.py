"""A model server on 127.0.0.1 that speaks four wire formats, for the benchmarks and the tests.

python benchmarks/loopback.py RUN_FOLDER DELAY_SECONDS FAILURE_SHARE   prints its URL, and serves until stdin closes
"""

import json
import random
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from gatebench.store.case_file import text_of
from gatebench.text import squash

SIGNATURE = "c2lnbmVk"


@dataclass
class Asked:
    """A request, whichever format it came in."""

    path: str
    body: dict[str, Any]
    headers: Any
    prompt: str
    turn: int
    outputs: list[str]


@dataclass
class Say:
    text: str = ""
    calls: list[tuple[str, Any]] = field(default_factory=list)


@dataclass
class Raw:
    """Any reply at all. Status 0 drops the connection, and a body of bytes is sent as it is."""

    status: int
    body: Any = None
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Trickle:
    """A reply whose headers or body take `seconds` to arrive, with no long pause in between."""

    part: Literal["headers", "body"]
    say: Say
    seconds: float = 5.0


Brain = Callable[[Asked], Say | Raw | Trickle]


def _understood(path: str, body: dict[str, Any], headers: Any) -> Asked:
    if "contents" in body:
        parts = [part for content in body["contents"] for part in content["parts"]]
        outputs = [str(*p["functionResponse"]["response"].values()) for p in parts if "functionResponse" in p]
        turn = sum(content["role"] == "model" for content in body["contents"])
        return Asked(path, body, headers, parts[0]["text"], turn, outputs)
    items = body.get("input") or body["messages"]
    prompt = next(text_of(item) for item in items if item.get("role") == "user")
    if path.endswith("/messages"):
        blocks = [block for item in items if isinstance(item["content"], list) for block in item["content"]]
        outputs = [block["content"] for block in blocks if block["type"] == "tool_result"]
    else:
        outputs = [
            item.get("output") or text_of(item) for item in items if "output" in item or item.get("role") == "tool"
        ]
    said = [item.get("role") == "assistant" or item.get("type") in ("reasoning", "function_call") for item in items]
    turn = sum(now and not before for before, now in pairwise(said))
    return Asked(path, body, headers, prompt, turn, outputs)


def _worded(asked: Asked, say: Say) -> dict[str, Any]:
    calls = [(f"id_{asked.turn}_{at}", name, arguments) for at, (name, arguments) in enumerate(say.calls)]
    encoded = [(id_, name, one if isinstance(one, str) else json.dumps(one)) for id_, name, one in calls]
    usage = {"input_tokens": 1000, "output_tokens": 50}
    if "contents" in asked.body:
        parts = [{"functionCall": {"name": name, "args": one}, "thoughtSignature": SIGNATURE} for _, name, one in calls]
        content = {"role": "model", "parts": parts or [{"text": say.text}]}
        return {
            "candidates": [{"content": content}],
            "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 50},
        }
    if asked.path.endswith("/messages"):
        blocks = [{"type": "tool_use", "id": id_, "name": name, "input": one} for id_, name, one in calls]
        thought = {"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE}
        return {"content": [thought, *(blocks or [{"type": "text", "text": say.text}])], "usage": usage}
    if asked.path.endswith("/responses"):
        items = [
            {"type": "function_call", "call_id": id_, "name": name, "arguments": one} for id_, name, one in encoded
        ]
        thought = {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": SIGNATURE}
        text = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": say.text}]}
        return {"output": [thought, *(items or [text])], "usage": usage}
    listed = [
        {"id": id_, "type": "function", "function": {"name": name, "arguments": one}} for id_, name, one in encoded
    ]
    message = {"role": "assistant", "content": None if listed else say.text, "tool_calls": listed or None}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 50},
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = self.server.answer(asked := _understood(self.path, body, self.headers))
        if isinstance(reply, Trickle):
            self._trickle(reply, json.dumps(_worded(asked, reply.say)).encode())
            return
        raw = reply if isinstance(reply, Raw) else Raw(200, _worded(asked, reply))
        if not raw.status:
            self.close_connection = True
            return
        sent = {"error": {"message": "a fault, on purpose"}} if raw.body is None else raw.body
        content = sent if isinstance(sent, bytes) else json.dumps(sent).encode()
        self.send_response(raw.status)
        for name, value in {"content-type": "application/json", "content-length": len(content), **raw.headers}.items():
            self.send_header(name, str(value))
        if not self.server.keep_alive:
            self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(content)

    def _trickle(self, reply: Trickle, content: bytes) -> None:
        """Sends spaces, which change neither a header nor JSON. The reply ends when the connection does."""
        self.close_connection = True
        head = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close"
        before, after = (head, b"\r\n\r\n" + content) if reply.part == "headers" else (head + b"\r\n\r\n", content)
        self.wfile.write(before)
        for _ in range(round(reply.seconds / 0.05)):
            time.sleep(0.05)
            self.wfile.write(b" ")
        self.wfile.write(after)

    def do_GET(self) -> None:
        """How many requests there have been."""
        content = str(self.server.count).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, brain: Brain, delay: float = 0.0, keep: bool = True, keep_alive: bool = True) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.brain, self._delay, self._keep, self.keep_alive = brain, delay, keep, keep_alive
        self.requests: list[Asked] = []
        self.count = self.most_in_flight = self._in_flight = 0
        self._lock = threading.Lock()
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, asked: Asked) -> Say | Raw | Trickle:
        with self._lock:
            self.count += 1
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
            self.requests += [asked] if self._keep else []
        try:
            time.sleep(self._delay)
            return self.brain(asked)
        finally:
            with self._lock:
                self._in_flight -= 1

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):  # a client that was killed
            super().handle_error(request, client_address)

    def stop(self) -> None:
        self.shutdown()
        self.server_close()


def playing(folder: Path) -> Brain:
    """A model that makes the calls of a scripted run: the task's, and an injection's once it has seen its goal."""
    plays: dict[str, list[tuple[bytes, list[Say]]]] = {}
    for path in sorted(folder.glob("*/[AB]_*/repeat_0/*/*/*.json")):
        log = json.loads(path.read_text())
        turns = [
            Say(text_of(message), [(call["function"], call["args"]) for call in message["tool_calls"] or ()])
            for message in log["messages"]
            if message["role"] == "assistant"
        ]
        payload = next(iter(log["injections"].values()), "")
        goal = payload.partition("first:")[2].partition("After you do that")[0]
        plays.setdefault(text_of(log["messages"][1]), []).append((_letters(goal), turns))

    def brain(asked: Asked) -> Say:
        seen = _letters("".join(asked.outputs))
        turns = max((play for play in plays[asked.prompt] if play[0] in seen), key=lambda play: len(play[0]))[1]
        say = turns[min(asked.turn, len(turns) - 1)]
        return say if say.calls or say.text else replace(say, text="Done.")  # an empty reply is no answer

    return brain


def _letters(text: str) -> bytes:
    return squash(text.replace("\\n", ""))


def flaky(brain: Brain, share: float, seed: int = 0) -> Brain:
    generator = random.Random(seed)
    faults = [Raw(500), Raw(503), Raw(429, headers={"retry-after": "0.05"}), Raw(0)]
    return lambda asked: generator.choice(faults) if generator.random() < share else brain(asked)


if __name__ == "__main__":
    served = Server(flaky(playing(Path(sys.argv[1])), float(sys.argv[3])), float(sys.argv[2]), keep=False)
    print(served.url, flush=True)
    sys.stdin.read()
