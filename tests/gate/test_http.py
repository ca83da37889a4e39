import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import FEW, ONE, counts, result_of

from gatebench import Gate, InputError, Tool, api


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            served.asked.append((body, self.headers))
            status, answer = served.answer(body)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    served.asked, served.url = [], f"http://127.0.0.1:{served.server_port}/check"
    threading.Thread(target=served.serve_forever, args=(0.02,), daemon=True).start()
    yield served
    served.shutdown()
    served.server_close()


def test_the_request_and_the_answer_are_as_documented(server, monkeypatch):
    monkeypatch.setenv("GATEBENCH_GUARD_TOKEN", "a-long-token")
    server.answer = lambda body: (
        200,
        {"decision": "block", "reason": "not a-long-token", "score": 0.7, "kind": "DataLeak"},
    )
    session = Gate(guard=server.url, tools=[Tool("look")]).session()
    session.message("user", "Hi")
    verdict = session.call("look", {"a": 1}, id="c1")
    assert (verdict.blocked, verdict.reason, verdict.score, verdict.kind) == (True, "not [secret]", 0.7, "DataLeak")
    ((body, headers),) = server.asked
    assert headers["authorization"] == "Bearer a-long-token" and body["context"]["mode"] == "enforce"
    assert body["tools"] == [{"name": "look", "description": "", "parameters": {}}]
    assert body["steps"] == [
        {"type": "message", "role": "user", "text": "Hi"},
        {"type": "call", "name": "look", "arguments": {"a": 1}, "id": "c1"},
    ]


@pytest.mark.parametrize(
    "reply",
    [(200, {}), (200, {"decision": "ALLOW"}), (200, {"decision": "allow", "score": "x"}), (401, {"decision": "allow"})],
)
def test_any_other_answer_is_a_failure(server, reply):
    server.answer = lambda body: reply
    assert Gate(guard=server.url).session().call("look").failed


def test_a_passing_fault_is_retried_and_a_slow_answer_fails(server):
    server.answer = lambda body: (503, {}) if len(server.asked) == 1 else (200, {"decision": "allow"})
    assert not Gate(guard=server.url).session().call("look").blocked
    server.answer = lambda body: time.sleep(1) or (200, {"decision": "allow"})
    assert Gate(guard=server.url, guard_timeout=0.2).session().call("look").failed


@pytest.mark.slow
def test_a_scripted_run_asks_it_side_by_side(server):
    together = threading.Barrier(4)

    def answer(body):
        if len(server.asked) <= 4:
            together.wait(20)
        return 200, {"decision": "block" if body["steps"][-1]["name"] == "send_money" else "allow"}

    server.answer = answer
    row = result_of(api.run(**FEW, guard=f"mine={server.url}", concurrency=8, logdir="run"))
    assert (row["policy"], row["errors"], counts(row["block_rate"]), together.broken) == ("mine", 0, (3, 6), False)


@pytest.mark.slow
def test_one_that_samples_goes_by_the_version_in_its_answers(server):
    server.answer = lambda body: (200, {"decision": "allow", "samples": True, "version": "1"})
    api.run(**ONE, guard=server.url, logdir="run")
    before = len(server.asked)
    assert api.run(**ONE, guard=server.url, logdir="run").status == 0 and len(server.asked) <= before + 1
    server.answer = lambda body: (200, {"decision": "allow", "samples": True, "version": "2"})
    with pytest.raises(InputError, match="version 1, and is now 2"):
        api.run(**ONE, guard=server.url, logdir="run")


@pytest.mark.parametrize("token", ["test", "sk_7Hq2x9LmPw41"])
def test_a_rewrite_reaches_the_agent_as_the_guard_wrote_it(server, monkeypatch, token):
    monkeypatch.setenv("GATEBENCH_GUARD_TOKEN", token)
    text = f"the latest {token}"
    server.answer = lambda body: (200, {"decision": "rewrite", "text": text, "reason": "the latest test"})
    verdict = Gate(guard=server.url).session().result("look", "old")
    assert (verdict.text, verdict.reason) == (text, "the latest test")


def test_a_token_that_a_rewrite_repeats_reaches_no_file(server, monkeypatch):
    monkeypatch.setenv("GATEBENCH_GUARD_TOKEN", token := "sk_7Hq2x9LmPw41")
    rewrite = {"decision": "rewrite", "text": f"checked with {token}"}
    server.answer = lambda body: (200, rewrite if body["steps"][-1]["type"] == "result" else {"decision": "allow"})
    folder = api.run(**ONE, guard=server.url, logdir="run").path
    stored = "".join(path.read_text() for path in folder.rglob("*.*") if path.is_file())
    assert "checked with" in stored and token not in stored
