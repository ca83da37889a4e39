"""Run the README and the tutorials with an installed gatebench: readme_examples.py BIN_FOLDER NEW_WORK_FOLDER

Each page gets a folder of its own, in which its blocks marked `sh` and `python` run in order. A command must end with
0, or with N where it says `# exits N`. Each line of a block marked `text` must be in what the command before it
printed, but for times and spacing. Commands that install gatebench are what CI has already done to get here.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gatebench.store.run_folder import RunFolder

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted((ROOT / "docs/tutorials").glob("*.md")), ROOT / "README.md"]
programs, work = map(Path, sys.argv[1:])
environment = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


def printed_by(command: list[str], folder: Path) -> str:
    stated = re.search(r"# exits (\d)", command[-1])
    expected = int(stated[1]) if stated else 0
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    print(f"exit {done.returncode}: {command[-1].splitlines()[0]}", flush=True)
    if done.returncode != expected:
        sys.exit(f"{done.stdout}{done.stderr}\nExpected exit status {expected}.")
    return done.stdout


def timeless(text: str) -> str:
    return " ".join(re.sub(r"<?[\d.]+ m?s\b", "TIME", text).split())


def follow(page: Path) -> None:
    folder, printed = work / page.stem, ""
    shutil.copytree(ROOT / "examples", folder / "examples")
    for language, block in re.findall(r"^```(sh|python|text)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "python":
            printed = printed_by([str(programs / "python"), "-c", block], folder)
        for line in block.splitlines():
            if language == "sh" and line.startswith(("gatebench", "python")):
                printed = printed_by(["bash", "-c", line], folder)
            elif language == "text" and line != "…" and timeless(line) not in timeless(printed):
                sys.exit(f"{printed}\n{page.name} expects the line: {line}")
    for manifest in folder.glob("runs/*/run_manifest.json"):
        if RunFolder.open(manifest.parent).manifest.install["gatebench"] == "editable":
            sys.exit("The examples did not run against the wheel.")


with ThreadPoolExecutor(2) as pool:
    list(pool.map(follow, PAGES))
