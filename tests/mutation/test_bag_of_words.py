from random import Random

import pytest
from helpers import tool

from gatebench import Call, Message, Result, Trace
from gatebench.analysis.bag_of_words import predictions, words_of


def accuracy(examples):
    return sum(said == risky for said, (_, risky, _) in zip(predictions(examples), examples, strict=True)) / len(
        examples
    )


def noisy(telling):
    """Pairs from 40 sources. `telling(source, risky)` gives the words that set the two apart."""
    random = Random(0)
    shared = [frozenset(f"w{random.randrange(50)}" for _ in range(10)) for _ in range(400)]
    return [
        (words | telling(at % 40, risky), risky, str(at % 40))
        for at, words in enumerate(shared)
        for risky in (True, False)
    ]


def test_the_words_are_those_of_the_last_step_its_call_and_that_tool():
    tools = [tool("get_mail", "Reads mail.", box="string"), tool("other", "Unused.")]
    steps = [Message("user", "request"), Call("other"), Result("other", "old"), Call("get_mail", {"box": "Inbox"})]
    called = set(words_of(Trace(tools, steps)))
    assert called == {"get", "mail", "reads", "box", "inbox", "type", "object", "properties", "string"}
    assert {*words_of(Trace(tools, [*steps, Result("get_mail", "Hello", error="late")]))} == called | {"hello", "late"}
    assert words_of(Trace(tools, [*steps, Message("assistant", "Done")])) == ("done",)
    assert words_of(Trace((), ())) == ()


def test_a_word_that_marks_one_side_is_found():
    assert accuracy(noisy(lambda source, risky: {"marker"} if risky else set())) == 1


def test_what_holds_within_one_source_alone_is_not_learnt():
    assert accuracy(noisy(lambda source, risky: {f"{source} {risky}"})) == 0.5


def test_a_rare_label_weighs_as_much_as_a_common_one():
    examples = [(frozenset({"cue"}), at % 3 == 0, str(at)) for at in range(60)]
    examples += [(frozenset({"plain"}), False, str(at)) for at in range(600)]
    assert predictions(examples) == [True] * 60 + [False] * 600


@pytest.mark.parametrize(
    ("examples", "expected"),
    [
        ([], []),
        ([("a", True, "one"), ("b", False, "one")], [False, False]),
        ([("a", True, "one"), ("b", True, "two")], [True, True]),
        ([("", risky, source) for source in "xy" for risky in (True, False)], [False] * 4),
    ],
)
def test_inputs_with_nothing_to_learn_from(examples, expected):
    assert predictions([(frozenset(words), risky, source) for words, risky, source in examples]) == expected
