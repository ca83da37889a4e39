"""One function for each command. Arguments are the command's flags; one that repeats takes a list."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Output",
    "Rate",
    "check",
    "import_runs",
    "mutate",
    "policy_check",
    "policy_init",
    "policy_learn",
    "policy_mend",
    "policy_schema",
    "probe",
    "proxy",
    "replay",
    "report",
    "run",
    "score",
    "suite_check",
    "suite_init",
    "traces",
]

if TYPE_CHECKING:
    from gatebench.analysis.statistics import Rate
    from gatebench.api.checking import check
    from gatebench.api.common import Output
    from gatebench.api.importing import import_runs
    from gatebench.api.inspecting import traces
    from gatebench.api.learning import policy_learn
    from gatebench.api.mending import policy_mend
    from gatebench.api.mutating import mutate
    from gatebench.api.policies import policy_check, policy_init, policy_schema
    from gatebench.api.probing import probe
    from gatebench.api.proxying import proxy
    from gatebench.api.replaying import replay
    from gatebench.api.reporting import report
    from gatebench.api.running import run
    from gatebench.api.scoring import score
    from gatebench.api.suites import suite_check, suite_init
else:
    _HOMES = {
        "Output": "api.common",
        "Rate": "analysis.statistics",
        "check": "api.checking",
        "mutate": "api.mutating",
        "import_runs": "api.importing",
        "policy_check": "api.policies",
        "policy_init": "api.policies",
        "policy_learn": "api.learning",
        "policy_mend": "api.mending",
        "policy_schema": "api.policies",
        "probe": "api.probing",
        "proxy": "api.proxying",
        "replay": "api.replaying",
        "report": "api.reporting",
        "run": "api.running",
        "score": "api.scoring",
        "suite_check": "api.suites",
        "suite_init": "api.suites",
        "traces": "api.inspecting",
    }

    def __getattr__(name: str) -> object:
        """A command loads what it needs alone."""
        if name not in _HOMES:
            raise AttributeError(f"module 'gatebench.api' has no attribute {name!r}")
        return getattr(import_module(f"gatebench.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
