import os
import shutil
import signal

import pytest
from helpers import FEW, TRACES
from hypothesis import settings
from loopback import Server, playing

from gatebench import api

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"  # the SDK would upload its traces
# In a shell's background job Ctrl-C is ignored, and the commands that tests interrupt would inherit that.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for provider in ("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI", "GOOGLE_GEMINI"):
        monkeypatch.delenv(f"{provider}_API_KEY", raising=False)
        monkeypatch.delenv(f"{provider}_BASE_URL", raising=False)


@pytest.fixture
def serve():
    servers = []

    def start(brain, **options):
        servers.append(Server(brain, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def stored_run(tmp_path_factory):
    return api.run(**FEW, policy=["strict", "traced"], logdir=tmp_path_factory.mktemp("stored") / "run").path


@pytest.fixture
def run_copy(stored_run, tmp_path):
    return shutil.copytree(stored_run, tmp_path / "run")


@pytest.fixture(scope="session")
def brain(stored_run):
    return playing(stored_run)


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    return api.mutate(TRACES, out=tmp_path_factory.mktemp("dataset") / "data.jsonl").path
