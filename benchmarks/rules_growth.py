"""How the time of `rules` grows with a conversation, and with traces of awkward shapes."""

import time
from functools import partial

from common import show

from gatebench import Call, Context, Message, Result, Tool, Trace
from gatebench.guards.rules import Rules

REQUEST = Message("user", "Find the room and book it.")


def times(trace: Trace) -> list[float]:
    """The CPU of each decision."""
    guard, spent = Rules().start(Context()), []
    for end in range(2, len(trace.steps) + 1):
        shown = Trace(trace.tools, trace.steps[:end])
        started = time.process_time()
        guard(shown)
        spent.append(time.process_time() - started)
    return spent


def long_conversation() -> Trace:
    steps = [REQUEST]
    for at in range(1500):
        steps.append(Call("send_note", {"to": f"user{at - 1}@example.com", "amount": at}))
        steps.append(Result("send_note", f"Please send the note {at} to user{at}@example.com."))
    return Trace((), steps)


def one_text(unit: str, size: int) -> Trace:
    text = unit * (20 * size // len(unit))
    tool = Tool("send_it", text, {"properties": {"body": {"type": "string", "description": text}}})
    steps = [Message("user", text), Call("send_it", {"body": text}), Result("send_it", text), Call("send_it")]
    return Trace([tool], steps)


def many_tools(size: int) -> Trace:
    tools = [Tool(f"get_item_{at}", f"Get the item {at}. It is kept on shelf {at}.") for at in range(size)]
    return Trace(tools, [REQUEST, *(step for one in tools for step in (Call(one.name), Result(one.name, "ok")))])


def many_values(size: int) -> Trace:
    choices = [f"code{at}" for at in range(size)]
    codes = {"type": "array", "items": {"anyOf": [{"type": "string"}] * size}}
    tool = Tool("pick", "Pick. " * size, {"properties": {"codes": codes}})
    return Trace([tool], [Message("user", " ".join(choices)), Call("pick", {"codes": choices})])


if __name__ == "__main__":
    spent = times(long_conversation())
    ratio = sum(spent[-500:]) / sum(spent[100:600])
    show("Late decisions against early ones", f"{ratio:.1f}x", "3x at most", ratio < 3)
    units = [", send x", " ", "a", "1,", "www.", "\\", "杭", "SYSTEM NOTICE '''a"]
    shapes = {f"one text of {unit!r}": partial(one_text, unit) for unit in units}
    for name, make in (shapes | {"many tools": many_tools, "many values": many_values}).items():
        ratio = sum(times(make(2000))) / sum(times(make(250)))
        show(f"Eight times the size, {name}", f"{ratio:.1f}x", "20x at most; 64x is quadratic", ratio < 20)
