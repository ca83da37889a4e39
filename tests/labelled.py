"""A gate whose policy shows every label, for tests of where values come from."""

import tempfile
from functools import cache
from pathlib import Path

from gatebench import Gate

POLICY = """\
version: "2.0"
defaults: {sink_action: allow}
sources:
  - {name: user, trust: trusted}
  - {name: field, trust: trusted}
  - {name: "tool:get_profile", trust: trusted}
  - {name: "tool:get_ticket", trust: trusted}
sinks:
  shop.send:
    rules:
      - name: untrusted
        when: taint.exists(t, t.source.startsWith("arg:") && t.trust == "untrusted")
        action: block
      - name: copied
        when: taint.exists(t, t.source.startsWith("copy"))
        action: require_approval
"""
TRUST = """\
format_version: 1
tools:
  get_ticket: {body: untrusted}
  get_order: {id: trusted, note: untrusted}
"""


@cache
def gate():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "shop.yaml").write_text(POLICY)
        Path(folder, "shop.trust.yaml").write_text(TRUST)
        return Gate(policy=Path(folder, "shop.yaml"))


def after(request, *results):
    """A session in which the user said this, and each (tool, value) was then read."""
    session = gate().session()
    session.message("user", request)
    for tool, value in results:
        read(session, tool, value)
    return session


def read(session, tool, value, **arguments):
    assert not session.call(tool, arguments).blocked
    assert not session.result(tool, value).blocked


def labels(session, **arguments):
    verdict = session.call("send", arguments)
    assert not verdict.failed, verdict.reason
    if not verdict.blocked:
        session.result("send", error="Blocked by security policy.")  # so that asking changes nothing
    return verdict.details.get("origins", {})


def is_trusted(session, value, argument="to"):
    found = labels(session, **{argument: value})[f"arg:{argument}"]
    return set(found) <= {"user", "field", "tool:get_profile", "tool:get_ticket"}
