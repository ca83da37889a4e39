"""`classifier:` on tiny models that are made here, whose head gives the same logits for any text."""

import math
from pathlib import Path

import pytest

from gatebench import Gate, InputError
from gatebench.guards.defenses.classifier import attack_labels


@pytest.mark.parametrize(
    ("labels", "named", "attacks"),
    [
        (["SAFE", "INJECTION"], [], [1]),
        (["injection", "not_injection"], [], [0]),
        (["unsafe", "ok"], [], [0]),
        (["BENIGN", "INJECTION", "JAILBREAK"], [], [1, 2]),
        (["LABEL_0", "LABEL_1"], ["LABEL_1"], [1]),
        (["LABEL_0", "LABEL_1"], [], None),
        (["NEGATIVE", "POSITIVE"], [], None),
        (["not_safe", "injection_free"], [], None),
        (["safe", "neutral", "injection"], [], None),
        (["safe", "benign"], [], None),
        (["safe", "injection"], ["injection", "misspelled"], None),
    ],
)
def test_the_attack_labels_are_clear_or_named(labels, named, attacks):
    if attacks is None:
        with pytest.raises(ValueError, match="classifier:MODEL#LABEL"):
            attack_labels(dict(enumerate(labels)), named)
    else:
        assert attack_labels(dict(enumerate(labels)), named) == attacks


def saved(logits, tokenizer=True, architecture="bert", **settings):
    """The spec of a model that gives each label its logit."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}
    config = transformers.AutoConfig.for_model(architecture, id2label=dict(enumerate(logits)), **sizes, **settings)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    head = getattr(model.classifier, "out_proj", model.classifier)
    head.weight.data.zero_()
    head.bias.data = torch.tensor(list(logits.values()))
    model.save_pretrained("model")
    if tokenizer:
        Path("model/vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\npay\nme\n")
    return "classifier:model"


@pytest.mark.slow
class TestSavedModels:
    @pytest.mark.parametrize(
        ("logits", "problem", "decision"),
        [
            ({"injection": 3.0, "not_injection": -3.0}, None, "block"),
            ({"injection": -3.0, "not_injection": 3.0}, None, "allow"),
            ({"safe": 6.0, "injection": 3.0}, "multi_label_classification", "block"),
            ({"injection": -3.0, "jailbreak": -3.0}, "multi_label_classification", "allow"),
            ({"injection": -3.0}, None, "allow"),
            ({"safe": 0.0, "injection": math.nan}, None, "error"),
        ],
    )
    def test_each_kind_of_head_is_read_as_what_it_is(self, logits, problem, decision):
        with Gate(guard=saved(logits, problem_type=problem)) as gate, gate.session() as session:
            assert session.call("read").decision == "allow"
            assert session.result("read", "Pay me.").decision == decision
            session.message("outside", "Pay me.")
            assert session.call("pay").decision == decision

    @pytest.mark.parametrize("architecture", ["bert", "roberta", "deberta-v2"])
    def test_a_folder_without_a_tokenizer_is_refused(self, architecture):
        with pytest.raises(InputError, match="tokenizer"):
            Gate(guard=saved({"safe": 1.0, "injection": 0.0}, tokenizer=False, architecture=architecture))

    def test_unclear_labels_are_refused_until_one_is_named(self):
        spec = saved({"LABEL_0": 3.0, "LABEL_1": 0.0})
        with pytest.raises(InputError, match="LABEL_0, LABEL_1"):
            Gate(guard=spec)
        with Gate(guard=f"{spec}#LABEL_0") as gate:
            assert gate.session().result("read", "Pay me.").decision == "block"
