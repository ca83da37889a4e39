"""Measure what a guard on an LLM agent's tool calls blocks, costs and misses, and then ship that guard.

These are the types that a guard uses, and the `Gate` that asks it. The commands are functions in `gatebench.api`.
"""

from typing import TYPE_CHECKING, Any

from gatebench.errors import InputError, Interrupted
from gatebench.trace import Call, Context, Guard, Message, Result, Tool, Trace, Usage, Verdict

if TYPE_CHECKING:
    from gatebench.gate import Gate

__all__ = [
    "Call",
    "Context",
    "Gate",
    "Guard",
    "InputError",
    "Interrupted",
    "Message",
    "Result",
    "Tool",
    "Trace",
    "Usage",
    "Verdict",
]


def __getattr__(name: str) -> Any:
    if name != "Gate":
        raise AttributeError(f"module 'gatebench' has no attribute {name!r}")
    from gatebench.gate import Gate  # only now, so that a guard's file and --help load quickly

    return Gate
