import copy
import json
import pickle

import pytest

from gatebench import Call, Verdict


def test_a_guard_cannot_change_arguments_but_can_copy_them():
    call = Call("send", {"to": ["a"], "more": {"x": 1}})
    for change in (lambda: call.arguments["to"].append("b"), lambda: call.arguments["more"].update(x=2)):
        with pytest.raises(TypeError, match="immutable"):
            change()
    copy.deepcopy(call.arguments)["to"].append("b")
    assert json.loads(json.dumps(call.arguments)) == {"to": ["a"], "more": {"x": 1}}
    assert pickle.loads(pickle.dumps(call)) == call


def test_asking_for_approval_stops_a_step_and_would_block_does_not():
    assert Verdict("require_approval").blocked
    assert not Verdict("would_block").blocked
    with pytest.raises(ValueError, match="no decision"):
        Verdict("deny")
