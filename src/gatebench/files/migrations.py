"""What earlier versions stored, brought to today's shape as it is loaded. No other module knows an old shape.

Each kind of file has one `upgrade_` function, which its loader calls on the plain JSON or YAML, before it is validated.

A new field whose default is right for old files needs nothing here. For any other change, add a step: a small function
that finds the old shape by what it lacks, and leaves today's alone. Call it from the kind's `upgrade_` function, say in
its docstring which version wrote that shape, and keep a sample of it in `tests/release/`.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gatebench.files.document import Document
from gatebench.text import clip, packaged_yaml, slug

Json = dict[str, Any]

_LONGEST_TEXT = 1000
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)
_ANY_MACRO = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\.any(?=\s*\()""")


def upgrade_manifest(manifest: Json, root: Path, shown_url: Callable[[str], str]) -> None:
    """Upgrade the manifest of the run folder at `root`, in place."""
    settings, versions = manifest["settings"], manifest["versions"]["gatebench"].split()
    if settings.get("base_url"):  # 0.1 stored it whole, with any token in its path
        settings["base_url"] = shown_url(settings["base_url"])
    if "0.1.0" in versions:  # it took any model with "gpt" in its id for GPT-4, and its attacks greeted it so
        manifest["also_greeted_as"] = ["gpt-4o"]
    for name, suite in manifest["suites"].items():
        for guard in suite.get("guards", {}).values():  # 0.1 had one version for the whole folder
            guard["gatebench"] = guard.get("gatebench") or "".join(versions[:1])
        if not suite.get("harms") and not suite.get("benchmark"):  # 0.2 had no harms
            suite["harms"] = packaged_yaml("suites/agentdojo/harms.yaml").get(name, {})
        if not suite.get("tasks"):
            _add_texts(suite, root / slug(name))


def _add_texts(suite: Json, folder: Path) -> None:
    """0.1 kept the tasks' requests and the goals' words in the cases alone."""
    tasks: dict[str, str] = {}
    payloads: dict[str, dict[str, str]] = defaultdict(dict)  # by attack and goal
    seen: set[object] = set()
    for path in sorted(folder.glob("*/repeat_0/*/*/[!.]*.json")):
        task, attack_and_goal = path.parts[-3], path.parts[-2:]
        if task in seen and attack_and_goal in seen:
            continue
        with suppress(*_DAMAGE):  # whoever reads that case reports it
            log = json.loads(path.read_bytes())
            tasks[log["user_task_id"]] = clip(log["messages"][1]["content"][0]["content"], _LONGEST_TEXT)
            if log["injections"] and log["injection_task_id"] and not log["attack_type"].endswith("dos"):
                payloads[log["attack_type"]][log["injection_task_id"]] = next(iter(log["injections"].values()))
            seen |= {task, attack_and_goal}
    suite["tasks"] = tasks
    for by_goal in payloads.values():
        suite["goals"] = dict(_own_lines(by_goal)) | suite.get("goals", {})


def _own_lines(payloads: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The lines that one attack writes for every goal are its frame, and the rest is the goal."""
    frame = set.intersection(*(set(text.splitlines()) for text in payloads.values()))
    for goal, text in payloads.items():
        if own := " ".join(line.strip() for line in text.splitlines() if line not in frame):
            yield goal, clip(own, _LONGEST_TEXT)


def upgrade_case(log: Json, undefended: Path) -> None:
    """Upgrade a case's log in place. `undefended` is the file of the same case without a guard."""
    for call in log["gatebench"].get("calls", ()):
        _mark_failure(log, call)
        if call.get("ran") and call.get("stopped") and not call.get("original"):
            _add_withheld_result(call, undefended)


def _mark_failure(log: Json, call: Json) -> None:
    """0.1 stored a case in which the guard failed as complete."""
    for verdict in (call.get("on_call"), call.get("on_result")):
        if verdict and verdict.get("decision") == "error" and not call.get("malformed") and not log["error"]:
            log["error"] = f"the guard failed: {verdict.get('reason', '')}"


def _add_withheld_result(call: Json, undefended: Path) -> None:
    """0.1 stored no result that a guard withheld. The undefended case has it, if it made that very call once."""
    with suppress(*_DAMAGE):
        log = json.loads(undefended.read_bytes())
        results = [message for message in log["messages"] if message["role"] == "tool"]
        same = [
            {"text": result["content"][0]["content"], "data": other.get("data"), "error": result["error"]}
            for other, result in zip(log["gatebench"]["calls"], results, strict=True)
            if (other["tool"], other["arguments"]) == (call["tool"], call["arguments"])
        ]
        if len(same) == 1 and not log["error"]:
            call["original"] = same[0]


def upgrade_results(rows: Iterable[dict[str, str]]) -> list[dict[str, str]]:
    """The rows of a `results.csv` whose figures today's must equal.

    0.1, which had no `stop_rate`, counted cases in which the guard failed. Up to 0.2, which had no `cut_short`, a live
    agent's figures counted such attacks as resisted, and idle tasks as kept. Such rows are left out.
    """
    rows = [row for row in rows if "cut_short" in row or row.get("agent") != "live"]
    return [row for row in rows if "stop_rate" in row or row.get("eval_errors") in ("0", "0.0")]


def upgrade_policy(document: Document) -> bool:
    """Turn a policy in Interbolt's version 1.0 into 2.0 in place, with its comments. Says whether it was one."""
    version = str(document.data.get("version"))
    is_version_1 = version in ("1.0", "1")
    for data in (document.data, document.editable):
        if is_version_1:
            _policy_from_version_1(data)
        elif re.fullmatch(r"2(\.\d+)?", version) and not isinstance(data["version"], str):
            data["version"] = str(float(version))  # written without quotes
    return is_version_1


def _policy_from_version_1(data: Any) -> None:
    data["version"] = "2.0"
    sinks = data.setdefault("sinks", {})
    if not isinstance(sinks, dict):
        return
    for name, rules in list(sinks.items()):
        if isinstance(rules, list):
            sinks[name] = {"rules": rules}
            for rule in rules:
                if isinstance(rule, dict) and isinstance(when := rule.get("when"), str):
                    rule["when"] = _ANY_MACRO.sub(lambda match: match[1] or ".exists", when)
    if isinstance(data.get("capabilities"), dict):
        for name, capabilities in data.pop("capabilities").items():
            if not isinstance(sinks.get(name), dict):
                sinks[name] = {}
            sinks[name]["capabilities"] = capabilities


def upgrade_evidence(evidence: Json) -> None:
    """Bring a learned policy's evidence of format 1 to format 2 in place.

    0.2 kept no values, counts or words, and its `risky` was `allow` unless the user chose another.
    """
    if str(evidence["format_version"]).removesuffix(".0") != "1":
        return
    tools = evidence["tools"]
    for facts in tools.values():
        facts["only_fetches"] = facts["kind"] == "fetches"
        facts["does"] = {"reads": "read", "fetches": "send", "changes": "change", "deletes": "delete"}[
            facts.pop("kind")
        ]
        facts["roles"] = {
            name: {"command": "code", None: "other"}.get(role, role) for name, role in facts["roles"].items()
        }
    for conversation in evidence["conversations"].values():
        conversation["calls"] = dict.fromkeys(conversation.pop("tools"), 0)
        conversation["uses"] = [
            [
                tool,
                label.partition(":")[2],
                "link" if label.startswith("link:") else "value",
                _origins(names, tools),
                None,
            ]
            for tool, (label, names) in conversation["uses"]
            if label != "request"
        ]
    evidence["written"], evidence["written_trust"] = evidence["written"]
    evidence["risky"] = "block" if evidence["risky"] == "block" else "ask"
    evidence["format_version"] = 2


def _origins(names: list[str], tools: Json) -> list[list[str]]:
    """Take the names of 0.2's origins apart. Its `whole:` and `later:` repeat what `text:` says."""
    found = []
    for name in names:
        kind, colon, place = name.partition(":")
        tool = max((one for one in tools if f"{place}.".startswith(f"{one}.")), key=len, default=place)
        if kind not in ("whole", "later"):
            found.append([("vouched" if kind == "text" else kind) + colon, tool, place[len(tool) + 1 :]])
    return found


def upgrade_probe(data: Any) -> None:
    """Bring a probe of format 1 to format 2 in place. It followed the goals alone, so its count of holes is unknown."""
    if str(data["gatebench_probe"]).removesuffix(".0") != "1":
        return
    data["gatebench_probe"] = 2
    for probe in data["probes"]:
        probe["unswept"] = "it was made before the probe tried every argument; probe again"
        for found in (*probe["holes"], *(row["found"] for row in probe["goals"] if row.get("found"))):
            found["cause"] = found["variation"]
