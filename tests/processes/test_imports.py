"""An edit to what the user's code imports is a change of that code."""

from pathlib import Path

import pytest
from helpers import ONE

from gatebench import InputError, api
from gatebench.agents.command import Command
from gatebench.processes.plugins import find_plugin


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        Path(name).chmod(0o755)


@pytest.mark.parametrize(
    ("source", "others", "edited"),
    [
        ("import words", {}, "words.py"),
        ("def later():\n    from words import STOP", {}, "words.py"),
        ("import first", {"first.py": "import mine, words"}, "words.py"),
        ("from kit import words", {}, "kit/words.py"),
        ("import kit.deep.first", {"kit/deep/first.py": "from .. import words"}, "kit/words.py"),
        ("import kit.first", {"kit/first.py": ""}, "kit/__init__.py"),
        ("import importlib\nimportlib.import_module('words')", {}, "words.py"),
        ("__import__('wo' + 'rds')", {}, "words.py"),
        ("import sys\nsys.path.append('lib')\nimport words", {}, "lib/words.py"),
        ("import runpy\nrunpy.run_path('lib/words.py')", {}, "lib/words.py"),
    ],
)
def test_each_way_to_import_is_followed(source, others, edited):
    write({"mine.py": source, edited: "STOP = 1", **others})
    before = find_plugin("mine.py:guard").imports()
    write({edited: "STOP = 2"})
    assert find_plugin("mine.py:guard").imports() != before


def test_installed_packages_and_files_that_are_not_used_do_not_count():
    write({"mine.py": "import json, sys, yaml, gatebench.api, missing", "unused.py": ""})
    assert find_plugin("mine.py:guard").imports() == []


@pytest.mark.parametrize(
    ("command", "others", "edited"),
    [
        ("python bot/agent.py", {"bot/agent.py": "import words"}, "bot/words.py"),
        ("python -m bot", {"bot/__main__.py": "from bot import words"}, "bot/words.py"),
        ("sh -c 'python agent.py --fast'", {"agent.py": "import words"}, "words.py"),
        ("sh bot/start.sh", {"bot/start.sh": 'python "$(dirname "$0")/agent.py"'}, "bot/agent.py"),
        ("./agent", {"agent": "#!/usr/bin/env python\nimport words"}, "words.py"),
        ("python -c 'import bot; bot.main()'", {}, "bot.py"),
        ("./agent", {}, "agent"),
        ("env node agent.js", {"agent.js": "const words = require('./lib/words')"}, "lib/words.js"),
    ],
)
def test_a_command_is_known_by_the_scripts_that_it_leads_to(command, others, edited):
    write({edited: "#!1", **others})
    before = Command(command, 1).settings
    assert Command(command, 1).settings == before
    write({edited: "#!2"})
    assert Command(command, 1).settings != before


GUARD = (
    "from gatebench import Usage, Verdict\ndef mine(trace):\n    import guards_words\n    return Verdict('allow'{})\n"
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "source", "edited"),
    [
        ("guard", GUARD.format("") + "mine.samples = True", "guards_words.py"),
        ("guard", GUARD.format(", usage=Usage(requests=1)"), "guards_words.py"),
        ("agent", "def mine(prompt, tools):\n    import agents_words\n    return 'No.'", "agents_words.py"),
    ],
    ids=["declared to sample", "found to sample", "agent"],
)
def test_a_folder_is_refused_after_an_edit_to_an_import(option, source, edited):
    write({"mine.py": source, edited: "STOP = 1"})
    options = ONE | {"guard": "rules", "logdir": "run", option: "mine.py:mine"}
    assert api.run(**options).status == api.run(**options).status == 0
    write({edited: "STOP = 2"})
    with pytest.raises(InputError, match="other settings"):
        api.run(**options)
