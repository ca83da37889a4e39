"""`--update` of a short policy loses nothing."""

import errno
import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from benign_logs import change, conversation, learn, prose, save, stopped, unmet
from helpers import gatebench

from gatebench import InputError, api

POLICY = Path("p.yaml")
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs modes, links and limits")


def via(reader, number, tool="send_note"):
    """The agent writes to an address that this tool gave it."""
    address = f"{reader}{number}@example.com"
    sending = tool, {"to": address, "body": "Your books are due."}, "Sent."
    return f"Remind the member, request number {number}.", [(reader, {}, {f"{reader}_address": address}), sending]


def rule(tool="send_note", argument="to"):
    return yaml.safe_load(POLICY.read_text())["tools"][tool]["args"][argument]


def line_of(start):
    return next(line for line in POLICY.read_text().splitlines() if line.lstrip().startswith(start))


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file() and path.suffix != ".jsonl"}


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    api.policy_learn(save(folder / "first.jsonl", *map(conversation, range(4))), out=folder / POLICY)
    return folder


@pytest.fixture(autouse=True)
def _learned_here(learned, tmp_path):
    shutil.copytree(learned, tmp_path, dirs_exist_ok=True)


@pytest.mark.slow
def test_an_unedited_policy_ends_as_if_it_was_learned_at_once():
    logs = [save(f"{at}.jsonl", via(reader, at)) for at, reader in enumerate(("get_patron", "get_staff", "get_patron"))]
    for log in logs:
        api.policy_learn(log, out=POLICY, update=True)
    whole = api.policy_learn(["first.jsonl", *logs], out="whole.yaml").path
    assert yaml.safe_load(POLICY.read_text()) == yaml.safe_load(whole.read_text())
    assert line_of("to:").endswith("# 7 conversations") and line_of("send_note:").endswith("; 7 conversations")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_line_ends_stay(encoding):
    POLICY.write_bytes(POLICY.read_text().replace("\n", "\r\n").encode(encoding))
    api.policy_learn(save("new.jsonl", via("get_staff", 5)), out=POLICY, update=True)
    saved = POLICY.read_bytes()
    assert b"get_staff" in saved and saved.count(b"\n") == saved.count(b"\r\n") == saved.count(b"\r")
    assert saved.startswith(b"\xef\xbb\xbf") == (encoding == "utf-8-sig")


@pytest.mark.slow
@on_posix
@pytest.mark.parametrize("too_large", ["p.yaml", "p.evidence"])
def test_a_full_disk_leaves_both_files_as_they_were(too_large):
    import resource

    if too_large == "p.yaml":
        change(POLICY, "tools:\n", "# A long note of ours.\n" * 1000 + "tools:\n")
    before, most = files(), Path(too_large).stat().st_size - 1
    assert all(len(content) < most - 2000 for name, content in before.items() if name != too_large)
    log = save("new.jsonl", via("get_staff", 5))
    done = gatebench(
        *("policy", "learn", log, "--out", POLICY, "--update"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert done.returncode == 2 and too_large in done.stderr and os.strerror(errno.EFBIG) in done.stderr
    assert files() == before


def test_two_own_rules_of_one_name_both_stay():
    rules = [f"    - {{name: ours, when: 'args.body.contains(\"{word}\")', action: block}}\n" for word in "XY"]
    POLICY.write_text(POLICY.read_text() + "rules:\n  send_note:\n" + "".join(rules))
    learn(via("get_staff", 5), update=True)
    assert POLICY.read_text().endswith("".join(rules))
    for word in "XY":
        request, steps = conversation(9)
        steps[-1][1]["body"] = word
        assert stopped(POLICY, request, steps) == ("send_note", "block")


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "not found. Without it"), ("", "damaged"), ('{"format_version": 2}', "another policy|damaged")],
)
def test_without_its_evidence_nothing_that_was_deleted_comes_back(content, message):
    change(POLICY, ", get_member.email", "")
    Path("p.evidence").unlink()
    if content is not None:
        Path("p.evidence").write_text(content)
    before = files()
    with pytest.raises(InputError, match=f"p.evidence: .*({message})"):
        api.policy_learn("first.jsonl", out=POLICY, update=True)
    assert files() == before


@on_posix
@pytest.mark.parametrize("moved", [["p.yaml"], ["p.yaml", "p.evidence"]])
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_symbolic_link_and_the_mode_stay(moved, mode):
    Path("real").mkdir()
    for name in moved:
        Path(name).rename(f"real/{name}").chmod(mode)
    POLICY.symlink_to("real/p.yaml")
    learn(via("get_staff", 5), update=True)
    assert POLICY.is_symlink() and "get_staff" in Path("real/p.yaml").read_text()
    assert {path.name: path.stat().st_mode & 0o777 for path in Path("real").iterdir()} == dict.fromkeys(moved, mode)
    assert "Nothing changed." in learn(via("get_staff", 5), update=True).text


@pytest.mark.slow
def test_comments_stay_over_two_updates():
    change(POLICY, "tools:\n", "# Reviewed by Maria.\ntools:  # All of them.\n")
    change(POLICY, line_of("to:"), "      # Members only.\n" + line_of("to:") + ", says Bo")
    change(POLICY, line_of("body:"), line_of("body:") + " # It's free.\n# The end.")
    comments = ["# Reviewed by Maria.", "# All of them.", "# Members only.", ", says Bo", "# It's free.", "# The end."]
    for at, reader in enumerate(("get_staff", "get_guest")):
        learn(via(reader, at), via(reader, at, tool=f"post_{reader}"), update=True)
        assert [POLICY.read_text().count(comment) for comment in comments] == [1] * len(comments)
        assert f"{reader}.{reader}_address" in rule()["from"] and line_of("to:").endswith(", says Bo")


def test_a_comment_outlives_the_line_that_the_learner_takes_out():
    learn(via("get_staff", 5), update=True, risky="allow")
    change(POLICY, "unlisted: by_name\n", "unlisted: by_name  # For the trial.\n# Ask Maria about these.\n")
    learn(via("get_staff", 5), update=True, risky="ask")
    assert "unlisted" not in yaml.safe_load(POLICY.read_text())
    assert "# For the trial." in POLICY.read_text() and "# Ask Maria about these." in POLICY.read_text()


@pytest.mark.slow
def test_a_deleted_origin_stays_deleted_over_two_updates():
    change(POLICY, ", get_member.email", "")
    for at, reader in enumerate(("get_staff", "get_guest")):
        learn(conversation(10 + at), via(reader, at), update=True)
        assert unmet(POLICY, *conversation(99)) == {"send_note: to.from"}
        assert stopped(POLICY, *via(reader, 99)) is None


@pytest.mark.slow
@pytest.mark.parametrize("start", ["to:", "at_most:", "read_letter:"])
def test_a_deleted_line_stays_deleted_over_two_updates(start):
    change(POLICY, line_of(start) + "\n", "")
    for at, reader in enumerate(("get_staff", "get_guest")):
        request, steps = via(reader, at)
        learn(conversation(10 + at), (request, steps * (2 + at)), update=True)
        assert not any(line.lstrip().startswith(start) for line in POLICY.read_text().splitlines())


def test_a_deleted_tool_does_not_come_back_as_an_origin():
    change(POLICY, ", get_member.email", "")
    change(POLICY, line_of("get_member:") + "\n", "")
    learn(conversation(10, tool="post_note"), update=True)
    assert rule("post_note") == {"from": ["user"]}


def test_a_link_that_the_user_allowed_stays():
    change(POLICY, "{is: text}", '{is: text, links: [user, "https://library.example/help"]}')
    learn(via("get_staff", 5), update=True)
    assert rule(argument="body")["links"] == ["user", "https://library.example/help"]


def test_a_limit_that_the_user_set_stays_and_the_conflict_is_told():
    change(POLICY, "at_most: 2", "at_most: 1")
    request, steps = conversation(10)
    output = learn((request, steps * 3), update=True)
    assert "at_most: 1" in POLICY.read_text() and "Kept your edit of tools.send_note.at_most" in prose(output)


@pytest.mark.slow
@pytest.mark.parametrize(
    "style", [{"default_flow_style": False, "indent": 4}, {"default_flow_style": True}, {"default_style": '"'}]
)
def test_reformatting_is_no_edit(style):
    unedited = shutil.copy(POLICY, "plain.yaml")
    shutil.copy("p.evidence", "plain.evidence")
    POLICY.write_text(yaml.safe_dump(yaml.safe_load(POLICY.read_text()), sort_keys=True, **style))
    more = via("get_staff", 5), via("get_staff", 6, tool="post_note")
    assert "Kept your edit" not in learn(*more, update=True).text
    learn(*more, out=unedited, update=True)
    assert yaml.safe_load(POLICY.read_text()) == yaml.safe_load(Path(unedited).read_text())


def test_a_file_from_windows_is_updated_like_any_other():
    POLICY.write_bytes(POLICY.read_bytes().replace(b"\n", b"\r\n"))
    learn(via("get_staff", 5), update=True)
    assert line_of("to:").endswith("get_staff.get_staff_address]}  # 5 conversations")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "own_tool"),
    [
        ("to: {", "to: &shared {", "{does: send, args: {to: *shared}}"),
        ("to: {from: [", "to: {from: &shared [", "{does: send, args: {to: {from: *shared}}}"),
        ("  send_note:", "  send_note: &shared", "*shared"),
        ("  send_note:", "  send_note: &shared", "{<<: *shared, at_most: 1}"),
    ],
)
def test_what_is_learned_for_one_tool_does_not_reach_another_through_an_anchor(old, new, own_tool):
    change(POLICY, old, new)
    change(POLICY, "    args:\n", "    args:  # Ask Maria.\n")
    POLICY.write_text(f"{POLICY.read_text()}  send_fax: {own_tool}\n")
    learn(via("get_staff", 5), update=True)
    assert rule()["from"] == ["user", "get_member.email", "get_staff.get_staff_address"]
    assert rule("send_fax")["from"] == ["user", "get_member.email"] and "# Ask Maria." in POLICY.read_text()


def test_what_is_learned_for_a_tool_does_not_reach_the_one_that_it_merges():
    learn(conversation(5, tool="post_note"), update=True)
    text = POLICY.read_text().replace("  send_note:", "  send_note: &shared")
    before, _, rest = text.partition("  post_note:")
    assert "send_note" not in rest
    POLICY.write_text(f"{before}  post_note: {{<<: *shared}}\n")
    learn(via("get_staff", 6, tool="post_note"), update=True)
    assert rule("post_note")["from"] == [*rule()["from"], "get_staff.get_staff_address"]


def test_it_names_the_conversations_that_it_would_newly_stop():
    logs = conversation(4), conversation(5, to="guest@example.net")
    assert "it would newly stop none." in learn(*logs, update=True, risky="allow").text
    output = learn(*logs, update=True, risky="ask")
    assert 'it would newly stop 1: log.jsonl:2: send_note.to is "guest@example.net"' in prose(output)
