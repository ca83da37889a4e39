"""A name that a guard may trust never passes to another server."""

from gatebench.integrations.proxy.naming import Names


def names():
    return Names(["a", "b"], ["mcp_read_resource"], lambda warning: None)


def test_a_name_stays_with_its_server_even_after_the_tool_has_gone():
    given = names()
    assert given.assign([("a", "look")]) == ["look"]
    assert given.assign([("b", "look")]) == ["b__look"]
    assert given.assign([("b", "look"), ("a", "look")]) == ["b__look", "look"]


def test_a_name_in_doubt_is_plain_again_for_the_guard_once_no_namesake_has_turned_up():
    given = names()
    given.assign([("b", "look")])
    assert given.for_guard("b", "look", in_doubt=True) == "b__look"
    given.assign([("a", "other"), ("b", "look")])
    assert given.for_guard("b", "look", in_doubt=False) == "look"


def test_no_server_takes_anothers_merged_name_or_one_of_the_proxys_own():
    offered = [("b", "a__look"), ("a", "look"), ("b", "look"), ("b", "mcp_read_resource")]
    assert names().assign(offered) == ["b__a__look", "a__look", "b__look", "b__mcp_read_resource"]


def test_names_that_a_policy_cannot_tell_apart_are_shared():
    assert names().assign([("a", "files_read"), ("b", "files.read")]) == ["a__files_read", "b__files.read"]
