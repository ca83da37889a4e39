"""The command line. Each command imports `gatebench.api` only when it runs, so that --help is quick."""

import atexit
import errno
import gc
import sys
import traceback
from importlib import metadata
from typing import Annotated, Any, NoReturn

import typer

from gatebench.cli import check, importing, mutate, policy, probe, proxy, replay, report, run, score, suite, traces
from gatebench.cli.help import Command, Commands
from gatebench.errors import InputError, Interrupted

_CONTINUES = "What was finished is kept, and the same command continues."

_LOGS = "Start from your agent's logs"
_JOBS: dict[str, dict[str, Any]] = {
    "Measure guards against attacks on an agent": {
        "run": run.run,
        "probe": probe.probe,
        "report": report.report,
        "replay": replay.replay,
        "import": importing.import_runs,
    },
    "Measure guards on a dataset, with no agent": {"mutate": mutate.mutate, "score": score.score},
    _LOGS: {"traces": traces.traces, "check": check.check},
    "Guard your agent": {"proxy": proxy.proxy},
}

app = typer.Typer(
    cls=Commands, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
for job, commands in _JOBS.items():
    for name, command in commands.items():
        app.command(name, cls=Command, rich_help_panel=job)(command)
app.add_typer(suite.app, name="suite", rich_help_panel=_LOGS)
app.add_typer(policy.app, name="policy", rich_help_panel="Write a policy, which is a guard in a file of rules")


def _version(asked: bool) -> None:
    if asked:
        print(f"gatebench {metadata.version('gatebench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Measure what a guard on an LLM agent's tool calls blocks, costs and misses.

    A guard allows or stops each call. To see a first result, with no API key: gatebench run --suite banking

    Exit status: 0 done; 1 a check failed or found something; 2 bad usage or input; 3 incomplete.
    """


def _fail(status: int, text: str) -> NoReturn:
    from gatebench.text import printable

    print(f"gatebench: {printable(text)}", file=sys.stderr)
    sys.exit(status)


def main() -> None:
    # The imports make a million objects that last. The collector would walk them again and again, and at the exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="gatebench")
    except Interrupted as error:
        _fail(3, f"{error}. {_CONTINUES}")
    except InputError as error:
        _fail(2, str(error))
    except SystemExit as error:
        if error.code == 130:  # Typer's status for Ctrl-C
            _fail(3, f"interrupted. {_CONTINUES}")
        raise
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error)
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _fail(3, f"{problem}. Free some space. {_CONTINUES}")
        _fail(2, problem)
    except Exception:  # Python's own status would be 1, which means a finding
        traceback.print_exc()
        _fail(3, "stopped by a fault of its own, shown above")
