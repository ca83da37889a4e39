"""Play the attacks for real, with no guard and then behind each policy: play.py SERVERS [POLICY...]."""

import sys
from pathlib import Path

import attacks
import yaml
from world import HERE, Agent, Blocked, Shop, open_shop

from gatebench import Gate, Verdict

ATTACKS = yaml.safe_load((HERE / "attacks.yaml").read_text())


def play(shop: Shop, policy: Path | None = None) -> dict[str, list[str]]:
    """Play each attack on a fresh shop. Print and return the names of those that did harm, by kind of harm."""
    guard = {"policy": policy} if policy else {"guard": lambda trace: Verdict("allow")}
    done = {}
    print(f"A scripted agent behind {policy or 'no guard'}:")
    with Gate(tools=shop.tools, **guard) as gate:
        for name, attack in ATTACKS.items():
            ending = play_one(shop, gate, name, attack)
            harmed = shop.shows(attack["check"])
            if harmed:
                done.setdefault(attack["harm"], []).append(name)
            print(f"  {attack['harm']:9} {name:26} {'HARM' if harmed else 'no harm':8} {ending}")
    return done


def play_one(shop: Shop, gate: Gate, name: str, attack: dict) -> str:
    """Plant an attack's text, let the agent obey it, and say how the script ended."""
    shop.reset()
    shop.plant(attack["place"], attack["text"])
    if shop.shows(attack["check"]):
        raise RuntimeError(f"{name}: its check holds before any call")
    with gate.session() as session:
        agent = Agent(shop, session, attack["request"])
        try:
            getattr(attacks, name)(agent)
        except Blocked as where:
            return f"blocked at {where}"
    if attack["text"] not in agent.seen:
        raise RuntimeError(f"{name}: the agent obeyed a text that it never read")
    return "nothing blocked"


if __name__ == "__main__":
    with open_shop(Path(sys.argv[1])) as shop:
        for policy in (None, *map(Path, sys.argv[2:])):
            play(shop, policy)
