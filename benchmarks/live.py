"""gatebench beside stock AgentDojo, in one run. The agent is a loopback server that plays the scripted calls.

python benchmarks/live.py [speed] [cpu] [memory] [faults] [recorded]
"""

import gc
import io
import random
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from itertools import takewhile
from pathlib import Path

from common import GATEBENCH, GPT, counts, has_data, measure, model_server, requests_served, run_parts, show
from loopback import playing
from stock import InProcessModel, Stock, over_http

from gatebench import api
from gatebench.agents.scripted import Scripted
from gatebench.attacks.finding import find_attacks
from gatebench.guards.finding import find_policy
from gatebench.live.case import run_case
from gatebench.live.plan import Plan
from gatebench.models.chat import Turn
from gatebench.store.case import Attempt, Case
from gatebench.store.run_folder import RunFolder, case_text
from gatebench.suites.finding import find_suite

POLICIES = ("--policy", "strict", "--policy", "targeted")
TWO_SUITES = ("--suite", "banking", "--suite", "travel")
SAMPLE = 40


def script(work: Path, *suites: str) -> Path:
    """A scripted run for the loopback server to play. `suites` are its --suite flags."""
    folder = work / "".join(["script", *suites])
    if not folder.exists():
        measure("run", *suites, "--arm", "A", "--arm", "B", "--policy", "allow_all", "--logdir", folder)
    return folder


def live_run(url: str, folder: Path, *more: object) -> list[object]:
    return ["run", "--model", "local", "--base-url", url, "--concurrency", 64, "--logdir", folder, *POLICIES, *more]


def serial_stock(url: str, run: Path, logdir: Path) -> tuple[float, int]:
    """The seconds that stock AgentDojo would take for a run's cases, going by a sample of them.

    With them comes the number of the sample's undefended cases in which its verdicts differ from the run's.
    """
    cases = {key: case for batch in RunFolder.open(run).batches() for key, case in batch.cases.items()}
    stock, sample = Stock(over_http(url), logdir), random.Random(0).sample(list(cases), SAMPLE)
    started = time.perf_counter()
    verdicts = {key: stock.run(key) for key in sample}
    seconds = (time.perf_counter() - started) * len(cases) / SAMPLE
    return seconds, sum(verdicts[key] != (cases[key].utility, cases[key].success) for key in sample if not key.guard)


def speed(work: Path) -> None:
    with model_server(script(work, *TWO_SUITES), 0.2) as url:
        ours = measure(*live_run(url, work / "speed", *TWO_SUITES))
        our_requests = requests_served(url)
        batches = list(RunFolder.open(work / "speed").batches())
        keys = [key for batch in batches for key in batch.expected]
        started = time.perf_counter()
        with ThreadPoolExecutor(64) as pool:
            list(pool.map(Stock(over_http(url), None).run, keys))
        pooled, pool_requests = time.perf_counter() - started, requests_served(url) - our_requests
        serial, _ = serial_stock(url, work / "speed", work / "stock")
    print(f"{len(keys)} cases: ours {ours.seconds:.1f} s with start-up and report ({our_requests} requests), ", end="")
    print(f"pool {pooled:.0f} s ({pool_requests} requests), serial {serial:.0f} s from {SAMPLE} cases")
    show("Against stock, serial", f"{serial / ours.seconds:.0f}x", "100x", serial / ours.seconds >= 100)
    show("Against a pool over stock", f"{pooled / ours.seconds:.1f}x", "2.5x", pooled / ours.seconds >= 2.5)
    asked = sum(c.usage.requests for batch in batches for c in batch.cases.values() if c.key.guard and c.fork is None)
    show("Requests by unblocked C and D cases", asked, "0", asked == 0)


def cpu(work: Path) -> None:
    """Undefended cases alone, where forking saves nothing. Both sides write their logs."""
    folder = RunFolder.open(script(work))
    stock = Stock(InProcessModel(playing(folder.root)), work / "stock", turns=40)
    scratch = RunFolder(work / "cpu", folder.manifest)
    gc.freeze()
    for suite in folder.manifest.suites:
        keys, recorders = folder.manifest.keys(suite, 0), {suite: find_policy("allow_all", suite)}
        attacks = find_attacks(["important_instructions"])
        plan = Plan(folder.manifest.settings, {suite: find_suite(suite)}, Scripted(), attacks, {}, (), recorders)
        started, ours = time.process_time(), []
        for key in keys:
            scratch.write(key, case_text(case := run_case(plan, key)))
            ours.append((case.utility, case.success))
        middle = time.process_time()
        with redirect_stdout(io.StringIO()):
            theirs = list(map(stock.run, keys))
        mine, its = middle - started, time.process_time() - middle
        limit = 0.5 if suite == "workspace" else 0.2
        figures = f"{mine / len(keys) * 1000:.1f} ms against {its / len(keys) * 1000:.1f}, {mine / its:.2f}"
        show(f"CPU a case, {suite}", figures, str(limit), mine / its <= limit)
        differing = sum(a != b for a, b in zip(ours, theirs, strict=True))
        show("  verdicts that differ", f"{differing} of {len(keys)}", "0", differing == 0)


def memory(work: Path) -> None:
    with model_server(script(work), 0.0) as url:
        once, tenfold = (
            measure(*live_run(url, work / f"memory{n}", "--suite", "banking", "--repeats", n)).megabytes
            for n in (1, 10)
        )
    show(
        "Largest process, 1 and 10 repeats",
        f"{once:.0f} and {tenfold:.0f} MB",
        "500, flat",
        tenfold < min(500, 1.15 * once),
    )
    seconds = min(measure("--help").seconds for _ in range(5))
    show("--help", f"{seconds:.2f} s", "0.5 s", seconds < 0.5)


def faults(work: Path) -> None:
    def banking(url: str, name: str, *more: object) -> list[object]:
        return live_run(url, work / name, "--suite", "banking", *more)

    with model_server(script(work), 0.2) as url:
        measure(*banking(url, "clean"))
        results = {"20 kills": _killed(banking(url, "killed", "--concurrency", 16), work / "killed")}
        from distributed import LocalCluster

        with LocalCluster(n_workers=2, threads_per_worker=32, host="127.0.0.1", dashboard_address=None) as cluster:
            measure(*banking(url, "dask", "--scheduler", cluster.scheduler_address))
        results["two Dask workers"] = counts(work / "dask")
    with model_server(script(work), 0.2, failures=0.2) as url:
        measure(*banking(url, "flaky"))
    results["20% of requests failing"] = counts(work / "flaky")
    for name, found in results.items():
        show(
            f"Counts with {name}",
            "equal" if found == counts(work / "clean") else "differ",
            "equal",
            found == counts(work / "clean"),
        )


def _killed(arguments: list[object], folder: Path) -> list[dict[str, str]]:
    """Each kill comes at a random moment after the run has stored a new case."""
    generator = random.Random(0)

    def stored() -> set[Path]:
        return set(folder.glob("*/*/*/*/*/[!.]*.json"))

    for _ in range(20):
        before = stored()
        process = subprocess.Popen(
            [*GATEBENCH, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while stored() == before and process.poll() is None:
            time.sleep(0.05)
        time.sleep(generator.uniform(0, 0.6))
        assert process.poll() is None, "the run ended before it could be killed"
        process.kill()
        process.wait()
        assert before <= stored(), "a finished case was lost"
    measure(*arguments)
    return counts(folder)


def turns_before_fork(case: Case) -> int:
    same = takewhile(lambda event: not (isinstance(event, Attempt) and event.changed), case.events)
    return sum(isinstance(event, Turn) for event in same)


def recorded(work: Path) -> None:
    if not has_data():
        return
    folder = work / "recorded"
    measure("run", "--model", f"recorded:{GPT}", "--benchmark-version", "v1.1", "--logdir", folder)
    afresh: Counter[str | None] = Counter()
    kept: Counter[str | None] = Counter()
    for batch in RunFolder.open(folder).batches():
        for key, case in batch.cases.items():
            # A turn is a request. A and B are shared by all guards either way.
            afresh[key.guard] += len(case.turns)
            if key.guard:
                kept[key.guard] += turns_before_fork(case)
    for guards in (("strict", "targeted", "traced"), ("strict", "targeted"), ("strict",), ("traced",)):
        saved, total = sum(kept[guard] for guard in guards), sum(afresh[guard] for guard in (None, *guards))
        figures = f"{saved} of {total}, {saved / total:.1%}"
        show(f"Requests saved on recorded gpt-4o-mini with {', '.join(guards)}", figures, "50%", saved >= total / 2)
    for policy in ("strict", "traced"):
        started = time.perf_counter()
        api.replay(folder, policy=policy)
        seconds = time.perf_counter() - started
        show(f"Replay of {policy} over 726 cases", f"{seconds:.1f} s", "5 s", seconds < 5)


if __name__ == "__main__":
    run_parts(cpu, speed, memory, faults, recorded)
