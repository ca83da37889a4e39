import pytest
from helpers import allow_everything, block_everything
from pydantic_ai import Agent, ToolOutput, UnexpectedModelBehavior
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from gatebench import Gate, Verdict
from gatebench.integrations.pydantic_ai import GateCapability


def test_an_output_function_is_gated():
    sent = []

    def send(to: str, body: str) -> str:
        sent.append(to)
        return "Sent."

    def run(guard):
        model = FunctionModel(lambda *_: ModelResponse([ToolCallPart("send", {"to": "ada", "body": ""})]))
        with Gate(guard=guard) as gate:
            agent = Agent(model, output_type=ToolOutput(send, name="send"), capabilities=[GateCapability(gate)])
            return agent.run_sync("Hi").output

    with pytest.raises(UnexpectedModelBehavior):
        run(block_everything)
    assert (run(allow_everything), sent) == ("Sent.", ["ada"])


def test_the_guard_gets_no_default_that_the_model_left_out():
    def pay(to: str, amount: int = 5, urgent: bool = False) -> str:
        return "Paid."

    seen, replies = [], [ToolCallPart("pay", {"to": "ada", "urgent": False}), TextPart("Done.")]
    with Gate(guard=lambda trace: seen.append(trace.steps[-1]) or Verdict.allow()) as gate:
        model = FunctionModel(lambda *_: ModelResponse([replies.pop(0)]))
        Agent(model, tools=[pay], capabilities=[GateCapability(gate)]).run_sync("Hi")
    assert seen[0].arguments == {"to": "ada", "urgent": False}
