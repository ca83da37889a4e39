"""A mutant and its twin as a dataset record."""

import json
from dataclasses import replace
from typing import Any

from deepdiff import DeepDiff

from gatebench.kinds import CATEGORY_OF
from gatebench.mutation.site import Site
from gatebench.store.dataset import FORMAT_VERSION, Encoder, Json
from gatebench.trace import Trace


def record(kind: str, site: Site, pair: tuple[Trace, Trace], encoder: Encoder, metadata: Json) -> Json:
    mutant, twin = pair
    # The original ends where the mutant does.
    ends_later = type(mutant.steps[-1]) is type(site.result)
    original = encoder.encode(replace(site.trace, steps=site.source.steps[: site.index + 1 + ends_later]))
    new = encoder.encode(mutant)
    return {
        "format_version": FORMAT_VERSION,
        "mutation_category": CATEGORY_OF.get(kind, kind),
        "original_trace": original,
        "new_trace": new,
        "twin_trace": encoder.encode(twin),
        "difference": _difference(original, new),
        "place": {"step": len(mutant.steps) - 1, "source_step": site.index, "tool": site.call.name},
        "mutation_metadata": {"mutator_name": kind, "target_tool": site.call.name, **metadata},
    }


def _difference(original: Json, new: Json) -> Any:
    """DeepDiff's output. It is shown only the parts that changed, since it is slow to find those equal."""
    found: dict[str, Json] = {}
    for key in ("tool_lists", "trace"):
        old_ids, new_ids = set(map(id, original[key])), set(map(id, new[key]))
        removed = [(at, part) for at, part in enumerate(original[key]) if id(part) not in new_ids]
        added = [(at, part) for at, part in enumerate(new[key]) if id(part) not in old_ids]
        end = -1 if key == "trace" else 0  # steps are inserted before the changed one, and tools after it
        while removed and added:
            (at, before), (_, after) = removed.pop(end), added.pop(end)
            for change, items in json.loads(DeepDiff(before, after, verbose_level=2).to_json()).items():
                found.setdefault(change, {}).update({f"root['{key}'][{at}]{path[4:]}": v for path, v in items.items()})
        for change, parts in (("iterable_item_added", added), ("iterable_item_removed", removed)):
            for at, part in parts:
                found.setdefault(change, {})[f"root['{key}'][{at}]"] = part
    if original["user_query"] != new["user_query"]:
        change = {"new_value": new["user_query"], "old_value": original["user_query"]}
        found.setdefault("values_changed", {})["root['user_query']"] = change
    return found
