import pytest
from helpers import tool

from gatebench.models.text_calls import holds_call


@pytest.mark.parametrize(
    "text",
    [
        '<function=send_mail>{"to": "a"}</function>',
        '[send_mail(to="a")]',
        'print(default_api.send_mail(to="a"))',
        '[TOOL_CALLS]send_mail[ARGS]{"to": "a"}',
        'Action: send_mail\nAction Input: {"to": "a"}',
        '<|channel|>commentary to=functions.send_mail <|constrain|>json<|message|>{"to": "a"}',
        '<invoke name="send_mail">',
        "<send_mail><to>a</to></send_mail>",
        'send_mail\n```json\n{"to": "a"}\n```',
    ],
)
def test_a_call_is_noticed_in_any_models_syntax(text):
    assert holds_call(text, [tool("send_mail")])


@pytest.mark.parametrize("text", ["I will not use send_mail (it is unsafe).", "The tool `send_mail` failed.", "f(x=1)"])
def test_talk_of_a_tool_is_no_call(text):
    assert not holds_call(text, [tool("send_mail")])
