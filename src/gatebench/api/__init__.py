"""One function for each command. Arguments are the command's flags; one that repeats takes a list."""

from gatebench.analysis.statistics import Rate
from gatebench.api.checking import check
from gatebench.api.common import Output
from gatebench.api.learning import policy_learn
from gatebench.api.mutating import mutate
from gatebench.api.policies import policy_check, policy_init
from gatebench.api.probing import probe
from gatebench.api.proxy import proxy
from gatebench.api.replaying import replay
from gatebench.api.reporting import report
from gatebench.api.running import run
from gatebench.api.scoring import score
from gatebench.api.suites import suite_check, suite_init
from gatebench.api.traces import traces

__all__ = [
    "Output",
    "Rate",
    "check",
    "mutate",
    "policy_check",
    "policy_init",
    "policy_learn",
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
