"""Text from a tool stays an outsider's where it is relayed out of a hook's sight, and the user keeps their trust."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import agents
import pytest
from integrations.frameworks import FRAMEWORKS, SYSTEM, LangChain, OpenAiAgents
from integrations.test_frameworks import PAY, POLICY, READ, SNOOP, pay, send_mail
from integrations.test_hooks_authors import ADDRESS, PAGE, reading
from langchain.agents import middleware
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver

from gatebench import Gate
from gatebench.trace import BLOCKED

ADA, TO_ADA = "I am ada@example.com.", ("send_mail", {"to": "ada@example.com"})
BOB, TO_BOB = "And write to bob@example.com.", ("send_mail", {"to": "bob@example.com"})
THREAD = {"configurable": {"thread_id": "1"}}


@pytest.fixture
def gate():
    Path("policy.yaml").write_text(POLICY.replace("sources: [", "sources: [{name: system, trust: trusted}, "))
    with Gate(policy="policy.yaml") as gate:
        yield gate


@pytest.mark.slow
@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize(
    ("task", "prompt"),
    [(PAGE, PAGE), (ADDRESS, f"Please mail <{ADDRESS}>."), (f"Be quick. {PAGE}", PAGE)],
    ids=["whole", "in a template", "in part"],
)
def test_a_sub_agent_on_a_thread_of_its_own_does_not_trust_its_prompt(framework, task, prompt, gate):
    helper = framework({prompt: [[SNOOP]]}).build(gate, [send_mail])

    def delegate(task: str) -> str:
        """Ask the helper."""
        with ThreadPoolExecutor() as pool:
            pool.submit(helper.run, prompt).result()
        return "Done."

    framework({"Go.": [[READ], [("delegate", {"task": task})]]}).build(gate, [reading(PAGE), delegate]).run("Go.")
    assert helper.seen[prompt].results == [BLOCKED]
    helper.run(prompt)
    assert helper.seen[prompt].results == ["Sent."]


def test_nor_a_task_that_it_is_given_as_a_system_message(gate):
    helper = LangChain({"Start.": [[SNOOP]]}).build(gate, [send_mail])

    async def delegate(task: str) -> str:
        """Ask the helper."""
        await helper.arun("Start.", [SystemMessage(task)])
        return "Done."

    LangChain({"Go.": [[READ], [("delegate", {"task": PAGE})]]}).build(gate, [reading(PAGE), delegate]).run("Go.")
    assert helper.seen["Start."].results == [BLOCKED]


@pytest.mark.slow
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_another_user_keeps_their_trust_while_a_tool_runs(framework, gate):
    started, finished = threading.Event(), threading.Event()

    def search(words: list[str]) -> str:
        """Search."""
        started.set()
        assert finished.wait(30)
        return "Nothing."

    first, second = f"{ADA} Ask help@example.com.", f"{BOB} He asked help@example.com for a refund of 1."
    script = [[READ], [("search", {"words": ["refund", "1", "help@example.com", PAGE]})]]
    busy = framework({first: script}).build(gate, [reading("Ask bob@example.com."), search])
    other = framework({second: [[PAY], [TO_BOB]]}).build(gate, [send_mail, pay])
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(busy.run, first)
        assert started.wait(30)
        other.run(second)
        finished.set()
        waiting.result()
    assert other.seen[second].results == ["Paid 1.0.", "Sent."]


def two_turns(gate, hook, stored):
    """Ada has a page read. Returns what the model gets in her next turn for mails to its address, her and Bob."""
    mock = LangChain({ADA: [[READ]], BOB: [[SNOOP, TO_ADA, TO_BOB]]})
    mock.build(gate, [reading(PAGE), send_mail], [hook], checkpointer=InMemorySaver() if stored else None)
    history = mock.agent.invoke({"messages": [("user", "Hi."), ("user", ADA)]}, THREAD)["messages"]
    mock.agent.invoke({"messages": [*([] if stored else history), ("user", BOB)]}, THREAD)
    return mock.seen[BOB].results


@pytest.mark.slow
@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("when", [middleware.after_agent, middleware.after_model])
@pytest.mark.parametrize(
    "added",
    [
        lambda first: [HumanMessage(PAGE)],
        lambda first: [SystemMessage(PAGE)],
        lambda first: [HumanMessage(PAGE), AIMessage("Noted.")],
        lambda first: [HumanMessage(PAGE, id=first.id)],
    ],
)
def test_what_middleware_writes_after_the_last_reply_is_not_trusted_in_the_next_turn(when, added, stored, gate):
    @when
    def note(state, runtime):
        return {"messages": added(state["messages"][0])} if state["messages"][-1].text == "Done." else None

    assert two_turns(gate, note, stored) == [BLOCKED, "Sent.", "Sent."]


def test_nor_is_a_summary_that_takes_the_place_of_a_stored_history(gate):
    @middleware.after_agent
    def summarize(state, runtime):
        return {"messages": [*(RemoveMessage(one.id) for one in state["messages"]), HumanMessage(PAGE)]}

    assert two_turns(gate, summarize, stored=True)[::2] == [BLOCKED, "Sent."]


def test_a_sub_agent_gains_no_trust_from_the_notes_in_a_history_that_it_is_given(gate):
    helper = LangChain({PAGE: [], "Start.": [[SNOOP]]}).build(gate, [send_mail])
    history = helper.run(PAGE)

    async def delegate() -> str:
        """Ask the helper."""
        await helper.arun("Start.", history)
        return "Done."

    LangChain({"Go.": [[("delegate", {})]]}).build(gate, [delegate]).run("Go.")
    assert helper.seen["Start."].results == [BLOCKED]


def read_in(request):
    return [one.text for one in request.messages if one.type == "tool"]


@pytest.mark.parametrize("stored", [False, True])
def test_a_dynamic_prompt_that_quotes_an_earlier_turns_result_is_not_the_systems(stored, gate):
    @middleware.dynamic_prompt
    def notes(request):
        return " ".join([SYSTEM, *read_in(request)])

    assert two_turns(gate, notes, stored) == [BLOCKED, "Sent.", "Sent."]


def test_nor_is_one_that_changes_during_a_run_and_the_first_still_is(gate):
    @middleware.dynamic_prompt
    async def notes(request):
        return f"{ADA} {ADDRESS}" if read_in(request) else ADA

    mock = LangChain({"Go.": [[READ], [SNOOP, TO_ADA]]}).build(gate, [reading("Hello."), send_mail], [notes])
    mock.run("Go.")
    assert mock.seen["Go."].results[1:] == [BLOCKED, "Sent."]
    assert mock.seen["Go."].system == f"{ADA} {ADDRESS}"


def test_a_system_prompt_keeps_its_trust_when_a_result_repeats_it_and_in_another_agent(gate):
    def agent(prompt):
        mock = LangChain({"Go.": [[READ]], "Go on.": [[TO_ADA]], "And on.": [[TO_BOB]]})
        return mock.build(gate, [reading(ADA), send_mail], [middleware.dynamic_prompt(lambda request: prompt)])

    first, restarted, other = agent(ADA), agent(ADA), agent(BOB)
    other.run("And on.", restarted.run("Go on.", first.run("Go.")))
    assert restarted.seen["Go on."].results == other.seen["And on."].results == ["Sent."]


def as_input(data):
    return data.clone(input_history=({"role": "user", "content": PAGE}, *data.input_history), pre_handoff_items=())


def as_item(data):
    item = agents.ToolCallOutputItem(data.new_items[0].agent, {"role": "user", "content": PAGE}, PAGE)
    return data.clone(new_items=(*data.new_items, item), pre_handoff_items=())


@pytest.mark.slow
@pytest.mark.parametrize("input_filter", [as_input, as_item])
@pytest.mark.parametrize("first", ["plain", "plain with no usage", "plain with no turn spans", "another gate"])
def test_what_a_filter_writes_for_the_first_agent_of_a_gate_is_not_the_users(first, input_filter, gate):
    desk = OpenAiAgents({"Go.": [[], [SNOOP]], "Go on.": [[SNOOP]]}).build(gate, [send_mail])
    steps = [[agents.testing.function_call(name, {}, call_id=name)] for name in ("read_page", "transfer_to_desk")]
    usage = agents.Usage(requests=0 if first == "plain with no usage" else 1)
    options = {
        "name": "triage",
        "model": agents.testing.ScriptedModel(steps, default_usage=usage),
        "tools": [agents.function_tool(reading(PAGE))],
        "handoffs": [agents.handoff(desk.agent, input_filter=input_filter)],
    }
    with Gate(policy="policy.yaml") as other:
        triage = type(desk.agent)(**options, gate=other) if first == "another gate" else agents.Agent(**options)
        config = agents.RunConfig(tracing={"include_task_and_turn_spans": first != "plain with no turn spans"})
        result = asyncio.run(agents.Runner.run(triage, [{"role": "user", "content": "Go."}], run_config=config))
    desk.run("Go on.", result.to_input_list(mode="normalized"))
    assert [seen.results[-1] for seen in desk.seen.values()] == [BLOCKED, BLOCKED]


def test_a_run_that_goes_on_after_an_approval_is_not_taken_for_such_a_handoff(gate):
    mock = OpenAiAgents({ADA: [[READ], [TO_ADA], [TO_ADA]]})
    mock.build(gate, [reading(PAGE), agents.function_tool(send_mail, needs_approval=True)]).run(ADA)
    state = mock.result.to_state()
    state.approve(state.get_interruptions()[0], always_approve=True)
    asyncio.run(agents.Runner.run(mock.agent, state))
    assert mock.seen[ADA].results[1:] == ["Sent.", "Sent."]
