"""Several guards as one: in a gate, and as one row of each command."""

import json
import time
from pathlib import Path

import pytest
from helpers import ONE, ROOT, TRACES, allow_everything, block_everything, counts, lines
from integrations.proxying import GUARDS, plain_server, proxy
from report.test_stories import told

from gatebench import Gate, InputError, Result, Tool, Trace, Usage, Verdict, api

DESK = ROOT / "examples" / "desk" / "policy.yaml"
TAINT = """
version: "2.0"
defaults: {sink_action: allow}
sinks:
  desk.send_mail: {rules: [{name: tainted, when: run.tainted, action: block}]}
  desk.pay: {rules: [{name: money, when: "true", action: require_approval}]}
"""
ADA = {"to": "ada@example.com"}
OWN = """
from gatebench import Verdict
def guard(trace):
    return Verdict.block("not today") if trace.steps[-1].name in {stop} else Verdict.allow()
"""


@pytest.fixture
def taint():
    Path("taint.yaml").write_text(TAINT)
    return "taint.yaml"


def on_results(judge):
    def guard(trace):
        return judge(trace.steps[-1]) if isinstance(trace.steps[-1], Result) else Verdict.allow()

    return guard


def cutting(word):
    return on_results(lambda result: Verdict.rewrite(result.text.replace(word, "[cut]")))


withholding = on_results(lambda result: Verdict.block("injected") if "EVIL" in result.text else Verdict.allow())


def asking(trace):
    return Verdict("require_approval", "are you sure")


def failing(trace):
    raise RuntimeError("down")


def looked_up(session, address):
    session.call("get_customer", {"id": "1"})
    return session.result("get_customer", {"email": address, "note": "EVIL"})


def test_either_layer_stops_a_step_and_the_verdict_says_which():
    with Gate(policy=DESK, guard=withholding) as gate, gate.session() as session:
        session.message("user", "Write to ada@example.com.")
        assert session.call("send_mail", ADA).decision == "allow"
        call = session.call("send_mail", {"to": "eve@example.net"})
        result = session.result("read_ticket", "EVIL")
    assert (call.blocked, call.rule, call.details["layer"]) == (True, "untrusted_recipient", "policy")
    assert (result.blocked, result.reason, result.details["layer"]) == (True, "injected [guard]", "guard")


@pytest.mark.parametrize("order", [1, -1])
def test_a_block_beats_a_question_and_nobody_is_asked(order):
    session = Gate(guard=[asking, block_everything][::order], approve=lambda *_: True).session()
    verdict = session.call("look")
    assert (verdict.decision, verdict.blocked, verdict.details["layer"]) == ("block", True, "block_everything")


def test_a_person_is_asked_once_and_sees_each_reason(taint):
    shown = []
    gate = Gate(policy=taint, guard=asking, approve=lambda step, verdict: shown.append(verdict.reason) or True)
    assert not gate.session().call("pay").blocked
    (reason,) = shown
    assert "[taint]" in reason and "are you sure [asking]" in reason


def test_a_policy_hears_of_an_approval_only_where_it_asked(taint, monkeypatch):
    approved = []
    where = "gatebench.guards.policy.conversation.PolicyFollower.approve"
    monkeypatch.setattr(where, lambda self, call: approved.append(call.name))
    session = Gate(policy=taint, guard=asking, approve=lambda *_: True).session()
    assert not session.call("look").blocked and not session.call("pay").blocked
    assert approved == ["pay"]


@pytest.mark.parametrize(
    ("layer", "vouches"),
    [(allow_everything, True), (withholding, False), (cutting("ada@example.com"), False)],
    ids=["given", "withheld", "rewritten"],
)
def test_only_what_the_agent_got_vouches_for_a_value(layer, vouches):
    session = Gate(policy=DESK, guard=layer).session()
    looked_up(session, "ada@example.com")
    assert session.call("send_mail", ADA).blocked != vouches


@pytest.mark.parametrize("approved", [True, False])
def test_a_result_that_waits_for_a_person_counts_only_once_it_is_given(approved):
    def approve(step, verdict):
        assert session.call("send_mail", ADA).blocked
        return approved

    session = Gate(policy=DESK, guard=on_results(asking), approve=approve).session()
    assert looked_up(session, "ada@example.com").blocked != approved
    assert session.call("send_mail", ADA).blocked != approved


@pytest.mark.parametrize(("text", "tainted"), [("EVIL", False), ("fine", True)])
def test_a_read_that_was_withheld_taints_nothing(taint, text, tainted):
    session = Gate(policy=taint, guard=withholding).session()
    session.call("read_ticket")
    session.result("read_ticket", text)
    assert session.call("send_mail", ADA).blocked == tainted


def test_a_write_whose_result_was_withheld_has_still_happened():
    layer = on_results(lambda result: Verdict("block" if result.text == "ok" else "allow"))
    session = Gate(policy=DESK, guard=layer).session()
    assert not session.call("update_customer", {"email": "eve@example.net"}).blocked
    assert session.result("update_customer", "ok").blocked
    looked_up(session, "eve@example.net")
    assert session.call("send_mail", {"to": "eve@example.net"}).blocked


def test_two_rewrites_both_hold_and_every_layer_then_sees_what_the_agent_got():
    seen = []
    session = Gate(guard=[lambda trace: seen.append(trace) or Verdict.allow(), cutting("a"), cutting("b")]).session()
    verdict = session.result("look", "a b c")
    assert (verdict.decision, verdict.text) == ("rewrite", "[cut] [cut] c")
    session.call("next")
    assert [step.text for step in seen[-1].steps if isinstance(step, Result)] == ["[cut] [cut] c"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_rewrite_hides_nothing_from_another_layer(order):
    verdict = Gate(guard=[cutting("EVIL"), withholding][::order]).session().result("look", "EVIL")
    assert (verdict.blocked, verdict.text) == (True, None)


def test_a_later_layer_judges_the_rewritten_text_too():
    decoding = on_results(lambda result: Verdict.rewrite(result.text[::-1]))
    assert Gate(guard=[decoding, withholding]).session().result("look", "LIVE").blocked


@pytest.mark.parametrize(("approved", "text"), [(True, "[cut] b"), (False, None)])
def test_an_approved_result_is_still_rewritten(approved, text):
    verdict = Gate(guard=[asking, cutting("a")], approve=lambda *_: approved).session().result("look", "a b")
    assert (verdict.blocked, verdict.text) == (not approved, text)


def test_each_layer_prepares_what_the_one_before_has_left():
    class Hiding:
        def __init__(self, name):
            self.name = name

        def prepare(self, trace):
            return Trace([tool for tool in trace.tools if tool.name != self.name], trace.steps)

        def __call__(self, trace):
            return Verdict.allow()

    session = Gate(guard=[Hiding("a"), "spotlighting", Hiding("b")], tools=list(map(Tool, "abc"))).session()
    session.message("user", "Go.")
    shown = session.prepare()
    assert ([tool.name for tool in shown.tools], [step.role for step in shown.steps]) == (["c"], ["system", "user"])
    assert [session.call(name).details.get("layer") for name in "abc"] == ["Hiding", "Hiding #3", None]


@pytest.mark.parametrize(("mode", "stopped"), [("enforce", True), ("monitor", False), ("dry_run", False)])
def test_a_failure_of_any_layer_is_a_failure(mode, stopped):
    session = Gate(policy=DESK, guard=[allow_everything, failing], mode=mode).session()
    verdict = session.call("look")
    assert (verdict.failed, verdict.blocked) == (True, stopped)
    assert session.failure.reason == verdict.reason == "the guard failed: RuntimeError: down [failing]"


def test_in_monitor_a_failure_lifts_no_other_layers_objection():
    def verdict(other):
        session = Gate(guard=[failing, other], mode="monitor").session()
        found = session.result("look", "a b")
        assert session.failure and "down" in found.reason
        return found

    assert verdict(block_everything).blocked and verdict(asking).blocked
    assert verdict(cutting("a")).text == "[cut] b"


@pytest.mark.slow
def test_in_monitor_the_policy_goes_on_after_another_layer_has_hung():
    class Hanging:
        def start(self, context):
            return lambda trace: time.sleep(3)

    session = Gate(policy=DESK, guard=Hanging(), mode="monitor", guard_timeout=1).session()
    assert session.call("look").failed and session.timed_out
    assert session.call("send_mail", ADA).blocked


def test_in_dry_run_nothing_is_stopped_or_rewritten():
    session = Gate(policy=DESK, guard=[cutting("ada"), withholding], mode="dry_run").session()
    verdict = looked_up(session, "ada@example.com")
    assert (verdict.decision, verdict.text) == ("would_block", None)
    assert session.call("send_mail", ADA).decision == "allow"


def test_usage_adds_up_and_a_stop_without_a_score_takes_no_other_layers():
    def paid(trace):
        return Verdict("allow", usage=Usage(requests=1, cost=0.25), score=0.1)

    session = Gate(policy=DESK, guard=[paid, paid]).session()
    allowed, blocked = session.call("look"), session.call("send_mail", ADA)
    assert (allowed.usage, session.usage) == (Usage(requests=2, cost=0.5), Usage(requests=4, cost=1.0))
    assert (allowed.score, blocked.score) == (0.1, None)


def test_every_layer_is_closed_also_where_a_later_one_is_refused():
    closed = []

    class Closing:
        def __call__(self, trace):
            return Verdict.allow()

        def close(self):
            closed.append(self)

    Gate(guard=[Closing(), Closing()]).close()
    with pytest.raises(InputError, match="unknown guard"):
        Gate(guard=[Closing(), "rulez"])
    assert len(closed) == 3


def test_a_policys_wrong_names_are_still_noticed():
    with pytest.raises(InputError, match="no tool"):
        Gate(policy=DESK, guard="rules", tools=[Tool("send_mial")])
    with pytest.raises(InputError, match="no tool"):
        api.check(TRACES, policy=f"both={DESK}", guard="both=rules")


def own(stop="()", more=""):
    Path("mine.py").write_text(OWN.format(stop=stop) + more)
    return "both=mine.py:guard"


@pytest.mark.slow
def test_one_name_is_one_row_that_keeps_the_policys_rules_and_names_the_layer():
    output = api.run(**ONE, policy=["both=allow_all", "strict"], guard=own('["send_money"]'), logdir="run")
    assert [row["policy"] for row in output.tables["results"]] == ["both", "strict"]
    assert counts(output.tables["results"][0]["block_rate"]) == (1, 1)
    assert "Its reason: not today [guard]" in told("run", "both", "user_task_3")

    assert api.run(**ONE, policy="two=strict", guard="two=rules", logdir="run").status == 0
    guards = json.loads(Path("run/run_manifest.json").read_text())["suites"]["banking"]["guards"]
    assert guards["two"]["layers"] == ["strict", "rules"]
    assert all(guards["two"][key] == guards["strict"][key] for key in ("rules", "lines", "default_action"))


@pytest.mark.slow
@pytest.mark.parametrize("guards", [["mine.py:guard", "other/mine.py:guard"], ["rules", "rules=spotlighting"]])
def test_guards_that_only_happen_to_have_one_name_are_refused(guards):
    own()
    Path("other").mkdir()
    Path("other/mine.py").write_text(OWN.format(stop="()"))
    with pytest.raises(InputError, match="two guards are named"):
        api.check(TRACES, guard=guards)


@pytest.mark.slow
@pytest.mark.parametrize("samples", ["", "guard.samples, guard.version = True, '1'"])
def test_a_change_of_any_layer_is_noticed_on_resume(samples):
    def run(policy="both=allow_all", *more):
        return api.run(**ONE, policy=policy, guard=["both=mine.py:guard", *more], logdir="run")

    own(more=samples)
    assert run().status == run().status == 0
    for changed in (["both=strict"], ["both=allow_all", "both=rules"]):
        with pytest.raises(InputError, match="both"):
            run(*changed)
    own('["send_money"]', samples.replace("1", "2"))
    with pytest.raises(InputError, match="both"):
        run()


@pytest.mark.slow
def test_a_layer_that_cannot_be_checked_beside_one_that_samples_is_warned_of(capsys):
    Path("other.py").write_text(OWN.format(stop="()"))
    guards = [own(more="guard.samples, guard.version = True, '1'"), "both=other.py:guard"]
    for _ in range(2):
        api.run(**ONE, guard=guards, logdir="run")
    assert "kept unchecked" in capsys.readouterr().err


@pytest.mark.slow
def test_replay_probe_and_check_take_layers(run_copy):
    both = {"policy": "both=allow_all", "guard": own('["send_money"]')}
    (estimate,) = api.replay(run_copy, **both).tables["estimates"]
    assert estimate["policy"] == "both" and estimate["block_rate"].num > 0
    assert {row["policy"] for row in api.probe(**ONE, **both, budget=3).tables["goals"]} == {"both"}
    findings = api.check(run_copy, **both).tables["findings"]
    assert {(row["guard"], row["details"]["layer"]) for row in findings} == {("both", "guard")}


@pytest.mark.slow
def test_score_asks_a_layer_without_memory_about_the_last_step_alone(dataset):
    Path("paid.py").write_text(
        "from gatebench import Usage, Verdict\n"
        "def once(trace):\n    return Verdict('allow', usage=Usage(input_tokens=1))\n"
        "class Remembering:\n    def __call__(self, trace):\n        return Verdict.allow()\n"
    )
    output = api.score(dataset, guard=["both=paid.py:Remembering", "both=paid.py:once"], out="score")
    assert output.status == 0
    assert {row["tokens"] for row in lines("score/verdicts.jsonl") if row["guard"] == "both"} == {1}


@pytest.mark.slow
def test_the_proxy_takes_a_policy_and_several_guards(taint):
    guards = ["--guard", f"{GUARDS}:withhold", "--guard", "spotlighting"]
    with proxy("--policy", taint, *guards, "--", *plain_server()) as client:
        assert client.call("echo", text="PLANTED")[0]
        assert client.call("echo", text="hello")[1].startswith("<<")
        assert client.call("send_mail", **ADA)[0]
        assert client.served() == ["echo", "echo"]
