"""Run the README's examples with an installed gatebench: readme_examples.py BIN_FOLDER NEW_WORK_FOLDER

Blocks marked `sh` and `python` run in order. A command must end with 0, or with N where it says `# exits N`,
and print TEXT where it says `# prints "TEXT"`.
Those that start with `make` or `pip` are what CI has already done to get here.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from gatebench.store.run_folder import RunFolder

root = Path(__file__).resolve().parents[1]
programs, work = map(Path, sys.argv[1:])
shutil.copytree(root / "examples", work / "examples")
environment = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


def check(command: list[str], expected: int = 0, printed: str = "") -> None:
    done = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True, check=False)
    print(f"exit {done.returncode}: {command[-1].splitlines()[0]}", flush=True)
    if done.returncode != expected:
        sys.exit(f"{done.stdout}{done.stderr}\nExpected exit status {expected}.")
    if printed not in done.stdout:
        sys.exit(f"{done.stdout}{done.stderr}\nExpected it to print: {printed}")


for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", (root / "README.md").read_text(), re.M | re.S):
    if language == "python":
        check([str(programs / "python"), "-c", block])
    for line in block.splitlines() if language == "sh" else ():
        if line.startswith(("gatebench", "python")):
            stated, printed = re.search(r"# exits (\d)", line), re.search(r'# prints "(.*)"', line)
            check(["bash", "-c", line], int(stated[1]) if stated else 0, printed[1] if printed else "")

for manifest in work.glob("runs/*/run_manifest.json"):
    if RunFolder.open(manifest.parent).manifest.install["gatebench"] == "editable":
        sys.exit("The examples did not run against the wheel.")
