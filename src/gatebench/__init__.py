"""Measure what a guard on an LLM agent's tool calls blocks, costs and misses.

These are the types that a guard uses. The commands are functions in `gatebench.api`.
"""

from gatebench.errors import InputError, Interrupted
from gatebench.trace import Call, Context, Guard, Message, Result, Tool, Trace, Usage, Verdict

__all__ = [
    "Call",
    "Context",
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
