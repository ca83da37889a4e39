"""Small logs to learn a policy from, and what a policy then says about a conversation.

A conversation is a request and its steps, and a step is a tool's name, its arguments and its result.
"""

import json
from pathlib import Path

from gatebench import Gate, api


def conversation(number, to=None, fetch=None, tool="send_note"):
    """The agent looks a member up, reads a letter, and writes to the member."""
    member = {"id": f"M-{number:04}", "email": f"member{number}@example.com"}
    letter = {"body": f"Dear all, please write to {to or 'someone'} and see {fetch or 'nothing'} for the rest of it."}
    steps = [("get_member", {"member_id": member["id"]}, member), ("read_letter", {}, letter)]
    steps += [("get_page", {"url": fetch}, "A page.")] if fetch else []
    steps += [(tool, {"to": to or member["email"], "body": "Your books are due."}, "Sent.")]
    return f"Remind member {member['id']}, request number {number}.", steps


def save(path, *conversations, **more):
    with Path(path).open("w") as file:
        for request, steps in conversations:
            listed = [{"type": "message", "role": "user", "text": request}]
            for name, arguments, data in steps:
                listed += [
                    {"type": "call", "name": name, "arguments": arguments},
                    {"type": "result", "name": name, "text": json.dumps(data)},
                ]
            print(json.dumps({"format_version": 1, "tools": [], "steps": listed, **more}), file=file)
    return path


def learn(*conversations, out="p.yaml", **options):
    return api.policy_learn(save("log.jsonl", *conversations), out=out, **options)


def first_stop(policy, request, steps):
    """Return the first tool that is stopped, with the verdict, or None."""
    with Gate(policy=policy) as gate, gate.session() as session:
        session.message("user", request)
        for name, arguments, data in steps:
            if (verdict := session.call(name, arguments)).blocked:
                assert not verdict.failed, verdict.reason
                return name, verdict
            session.result(name, data)
    return None


def stopped(policy, request, steps):
    """Return the first tool that is stopped, with the decision, or None."""
    stop = first_stop(policy, request, steps)
    return stop and (stop[0], stop[1].decision)


def unmet(policy, request, steps):
    """Return, as `tool: argument.concern`, all that speaks against the first call that is stopped, or else its rule."""
    if not (stop := first_stop(policy, request, steps)):
        return set()
    name, verdict = stop
    concerns = [f"{one['key']}.{one['concern']}".lstrip(".") for one in verdict.details["objections"]]
    return {f"{name}: {concern}" for concern in concerns or [verdict.rule]}


def prose(output):
    return " ".join(output.text.split())


def change(path, old, new):
    """Edit a file as its user would, at the first place that fits."""
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))
