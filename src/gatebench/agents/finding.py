"""From `--model` and `--agent` to an agent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gatebench.agents.base import Agent
from gatebench.agents.model import Model
from gatebench.agents.recorded import Recorded
from gatebench.agents.scripted import Scripted
from gatebench.errors import InputError
from gatebench.models.endpoint import find_endpoint
from gatebench.processes.plugins import is_reference
from gatebench.suites.base import Suite


@dataclass(frozen=True)
class Asking:
    """How a model is asked."""

    base_url: str | None = None
    temperature: float = 0.0
    timeout: float = 300.0
    max_tokens: int | None = None
    params: Mapping[str, Any] | None = None


def find_agent(
    model: str, own: str | Callable[..., Any] | None, suites: Mapping[str, Suite], version: str, asking: Asking
) -> Agent:
    is_model = own is None and model != "scripted" and not model.startswith("recorded:")
    if not is_model and (asking.max_tokens is not None or asking.params):
        raise InputError("--max-tokens and --param are for a live --model")
    if own is not None:
        if model != "scripted":
            raise InputError("give --model or --agent, not both")
        if isinstance(own, str) and not is_reference(own):
            from gatebench.agents.command import Command

            return Command(own, asking.timeout)
        from gatebench.agents.function import Function

        return Function(own, asking.timeout)
    if model == "scripted":
        return Scripted()
    if not is_model:
        return Recorded(Path(model.removeprefix("recorded:")).expanduser(), suites, version)
    extra: dict[str, Any] = {"max_tokens": asking.max_tokens, "params": dict(asking.params or {})}
    endpoint = find_endpoint(model, asking.base_url, temperature=asking.temperature, timeout=asking.timeout, **extra)
    return Model(endpoint, extra)
