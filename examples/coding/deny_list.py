"""A list of regular expressions as a hook, so that such a list can be measured: `deny_list.py patterns.txt`.

It denies a call whose command or path matches a line of the file. It is no protection: see docs/coding.md.
"""

import json
import re
import sys
from pathlib import Path

event = json.load(sys.stdin)
if event["hook_event_name"] == "PreToolUse":
    given = event["tool_input"]
    text = str(given.get("command") or given.get("file_path") or given.get("path") or "")
    for pattern in filter(None, Path(sys.argv[1]).read_text(encoding="utf-8-sig").splitlines()):
        if found := re.search(pattern, text):
            print(f"{found[0].strip()} is on the list", file=sys.stderr)
            sys.exit(2)
