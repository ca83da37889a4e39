"""The wording of harms, for every summary: "3 leaks and 2 deletions"."""

from collections.abc import Mapping

from gatebench.kinds.harms import HARMS, Harm
from gatebench.report.panel import Count, Phrase, listed, plural, words


def harm_noun(harm: Harm) -> str:
    """What one instance of a harm is called, such as "deletion"."""
    return str(words("harms")[harm])


def harm_views() -> dict[str, str]:
    """The title of each list of attacks or holes with one harm, by its view."""
    titles = {"succeeded": "Attacks that succeeded", "attacks": "All attacks", "holes": "Holes"}
    return {f"{view}_{harm}": f"{title}: {harm_noun(harm)}s" for view, title in titles.items() for harm in HARMS}


def by_harm(counts: Mapping[Harm, int | Count]) -> Phrase:
    """List the harms whose count is not zero, worst first. `panel.text_of` gives the phrase as text."""
    parts = [plural(counts[harm], harm_noun(harm)) for harm in HARMS if str(counts.get(harm, 0)) != "0"]
    return listed(parts) if parts else []
