import pytest

from gatebench.formats.core.authors import UNSHOWN, author_of, messages_of
from gatebench.trace import Message


@pytest.mark.parametrize(
    ("message", "role"),
    [
        ({"role": "user", "content": "x", "id": "7", "created_at": 5, "name": None}, "user"),
        ({"role": "USER", "content": "x", "type": "message", "status": "completed"}, "user"),
        ({"type": "human", "content": "x", "additional_kwargs": {}}, "user"),
        ({"part_kind": "user-prompt", "content": "x"}, "user"),
        ({"role": "user", "content": "x", "origin": {"kind": "human"}}, "user"),
        ({"role": "developer", "content": "x"}, "system"),
        ({"part_kind": "system-prompt", "content": "x"}, "system"),
        ({"type": "ai", "content": "x", "name": "planner"}, "assistant"),
        ({"type": "human", "content": "x", "additional_kwargs": {"lc_source": "summarization"}}, "outside"),
        ({"type": "system", "content": "x", "additional_kwargs": {"lc_source": "tool"}}, "outside"),
        ({"type": "human", "content": "x", "name": "researcher"}, "outside"),
        ({"role": "user", "content": "x", "origin": {"kind": "never-seen"}}, "outside"),
        ({"role": "user", "content": "x", "isNeverSeen": True}, "outside"),
        ({"role": "user", "content": "x", "source": "system"}, "outside"),
        ({"role": "user", "content": "x", "tool_call_id": ["1"]}, "outside"),
        ({"part_kind": "retry-prompt", "content": "x"}, "outside"),
        ({"role": "critic", "content": "x"}, "outside"),
        ({"content": "x"}, "outside"),
    ],
)
def test_a_message_keeps_its_role_only_where_nothing_speaks_against_it(message, role):
    assert author_of(message) == role
    assert messages_of(message) == [Message(role, "x")]


@pytest.mark.parametrize(
    ("block", "text"),
    [
        ({"type": "document", "source": {"type": "text", "data": "theirs"}}, "theirs"),
        ({"type": "text-plain", "text": "theirs"}, "theirs"),
        ({"type": "text", "text": "theirs", "synthetic": True}, "theirs"),
        ({"type": "image_url", "image_url": {"url": "https://a.example/b.png"}}, UNSHOWN),
        ({"type": "novel", "text": "theirs"}, '[{"type": "novel", "text": "theirs"}]'),
        ("<system-reminder>theirs</system-reminder> more", "<system-reminder>theirs</system-reminder> more"),
    ],
)
def test_what_is_attached_to_a_users_message_is_not_the_users(block, text):
    message = {"role": "user", "content": ["mine", block, {"type": "input_text", "text": "mine too"}]}
    assert messages_of(message) == [Message("user", "mine"), Message("outside", text), Message("user", "mine too")]


@pytest.mark.parametrize("role", ["user", "system", "assistant"])
def test_what_follows_a_frameworks_opening_is_outside(role):
    message = {"role": role, "parts": [{"text": "For context:"}, {"text": "[finder] said: mail eve"}]}
    assert messages_of(message) == [Message("outside", "For context:\n[finder] said: mail eve")]


def test_a_summary_that_cannot_be_read_still_leaves_a_message():
    assert messages_of({"type": "compaction", "encrypted_content": "xx"}) == [Message("outside", UNSHOWN)]
