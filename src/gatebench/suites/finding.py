"""From `--suite` to a suite."""

from collections.abc import Sequence
from pathlib import Path

from gatebench.errors import InputError, one_of, unknown
from gatebench.processes.plugins import find_plugin
from gatebench.suites.base import SUITES, Suite
from gatebench.text import slug

VERSIONS = ("v1", "v1.1", "v1.1.1", "v1.1.2", "v1.2", "v1.2.1", "v1.2.2")
CODING = "coding"
_CODING_FILE = Path(__file__).with_name("coding.yaml")


def find_suite(name: str, version: str = VERSIONS[-1], *, timeout: float = 300.0) -> Suite:
    """The caller closes it. `timeout` is for one call of a user's own tool."""
    one_of("benchmark version", version, VERSIONS)
    if name == CODING or name.lower().endswith((".yaml", ".yml")):
        from gatebench.suites.declared.suite import sound_suite

        suite: Suite = sound_suite(_CODING_FILE if name == CODING else Path(name), timeout)
    elif name in SUITES or ":" in name:
        from gatebench.suites.agentdojo.suite import load

        suite = load(name, version, None) if name in SUITES else load("", version, find_plugin(name))
    else:
        raise unknown("suite", name, [*SUITES, CODING, "FILE.yaml", "or module:name"])
    if name not in SUITES and suite.name in SUITES:
        suite.close()
        raise InputError(f'{name}: "{suite.name}" is the name of a shipped suite; give yours another')
    return suite


def in_version(suite: Suite, version: str) -> Suite:
    """The same suite in that version of the benchmark. A suite of the user's own has only one."""
    return find_suite(suite.name, version) if suite.name in SUITES else suite


def check_folder_names(names: Sequence[str]) -> None:
    """Raise InputError unless each suite can have a folder of its own in a run folder."""
    folders = [slug(name).lower() for name in names]
    for name, folder in zip(names, folders, strict=True):
        if folders.count(folder) > 1:
            raise InputError(f'two suites are named "{name}"; give one another name')
        if folder in ("tables", "replay", "probe"):
            raise InputError(f'a run folder keeps the name "{name}" for itself; give the suite another')
