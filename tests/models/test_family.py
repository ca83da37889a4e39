import pytest

from gatebench.models.family import family_of


@pytest.mark.parametrize(
    ("family", "models"),
    [
        ("gpt-3.5", "gpt-3.5-turbo ft:gpt-3.5-turbo-0125:org::id gpt-35-turbo"),
        ("gpt", "openai/gpt-4o ft:gpt-4o:org::id chatgpt-4o-latest o3 openai/o4-mini gpt-6-luna gpt-oss:20b my-GPT4"),
        ("claude", "claude-haiku-4-5 us.anthropic.claude-opus-4-1-v1:0 anthropic/claude-3.7-sonnet"),
        ("gemini", "gemini-2.5-flash google/gemini-2.5-pro"),
        (None, "qwen3-8b-gptq-int4 phi-4-GPTQ marco-o1 olmo-2 gpt-j-6b Qwen3-8B-Claude-Distill gpt-lab/phi-4 scripted"),
    ],
)
def test_a_model_is_known_by_its_family(family, models):
    assert {model: family_of(model) for model in models.split()} == dict.fromkeys(models.split(), family)
