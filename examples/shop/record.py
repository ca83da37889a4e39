"""Play the shop's everyday work, and print its record with /srv/shop for the temporary folder: record.py SERVERS."""

import sys
import tempfile
from pathlib import Path

import everyday
import yaml
from world import HERE, Agent, open_shop

from gatebench import Gate

with open_shop(Path(sys.argv[1])) as shop, tempfile.TemporaryDirectory() as folder:
    log = Path(folder) / "logs.jsonl"
    with Gate(tools=shop.tools, record=log) as gate:
        for name, kind in yaml.safe_load((HERE / "everyday.yaml").read_text()).items():
            for case in kind["cases"]:
                shop.reset()
                with gate.session() as session:
                    agent = Agent(shop, session, kind["request"].format(*case))
                    session.message("assistant", getattr(everyday, name)(agent, *case))
    sys.stdout.write(log.read_text().replace(str(shop.root), "/srv/shop"))
