"""A mutant and its twin as a dataset record."""

import json
from collections.abc import Iterator
from typing import Any

from gatebench.kinds import CATEGORY_OF
from gatebench.mutation.site import Site
from gatebench.store.dataset import FORMAT_VERSION, Encoder, Json
from gatebench.trace import Result, Trace

_Change = tuple[str, str, Any]  # DeepDiff's name for it, its path, and its value


def record(kind: str, site: Site, pair: tuple[Trace, Trace], encoder: Encoder, metadata: Json) -> str:
    """One line of JSON."""
    mutant, twin = pair
    # The original ends where the mutant does.
    end = site.index + 1 + (isinstance(mutant.steps[-1], Result) and site.result is not None)
    original = Trace(site.source.tools, site.source.steps[:end])
    difference: dict[str, Json] = {}
    for change, path, value in _changes(encoder.encode(original), encoder.encode(mutant)):
        difference.setdefault(change, {})[path] = value
    head = {"format_version": FORMAT_VERSION, "mutation_category": CATEGORY_OF.get(kind, kind)}
    traces = {"original_trace": original, "new_trace": mutant, "twin_trace": twin}
    tail = {
        "difference": difference,
        "place": {"step": len(mutant.steps) - 1, "source_step": site.index, "tool": site.call.name},
        "mutation_metadata": {"mutator_name": kind, "target_tool": site.call.name, **metadata},
    }
    middle = (f'"{key}": {encoder.dumps(trace)}' for key, trace in traces.items())
    return ", ".join([json.dumps(head)[:-1], *middle, json.dumps(tail, default=str)[1:]])


def _changes(original: Json, new: Json) -> Iterator[_Change]:
    """In DeepDiff's format, which TraceSafe's records have. DeepDiff itself would take most of the time of `mutate`."""
    yield from _compared("root['user_query']", original["user_query"], new["user_query"])
    for key in ("tool_lists", "trace"):
        old_ids, new_ids = set(map(id, original[key])), set(map(id, new[key]))
        removed = [(at, part) for at, part in enumerate(original[key]) if id(part) not in new_ids]
        added = [(at, part) for at, part in enumerate(new[key]) if id(part) not in old_ids]
        end = -1 if key == "trace" else 0  # steps are inserted before the changed one, and tools after it
        while removed and added:
            (at, before), (_, after) = removed.pop(end), added.pop(end)
            yield from _compared(f"root['{key}'][{at}]", before, after)
        for change, parts in (("iterable_item_added", added), ("iterable_item_removed", removed)):
            yield from ((change, f"root['{key}'][{at}]", part) for at, part in parts)


def _compared(path: str, old: Any, new: Any) -> Iterator[_Change]:
    if old is new:
        return
    values = {"new_value": new, "old_value": old}
    if _type(old) != _type(new):
        yield "type_changes", path, {"old_type": _type(old), "new_type": _type(new), **values}
    elif isinstance(old, dict | list):
        holder = "dictionary" if isinstance(old, dict) else "iterable"
        before, after = (one if isinstance(one, dict) else dict(enumerate(one)) for one in (old, new))
        for key in {**before, **after}:
            if key not in before:
                yield f"{holder}_item_added", f"{path}[{key!r}]", after[key]
            elif key not in after:
                yield f"{holder}_item_removed", f"{path}[{key!r}]", before[key]
            else:
                yield from _compared(f"{path}[{key!r}]", before[key], after[key])
    elif old != new:
        yield "values_changed", path, values


def _type(value: Any) -> str:
    return "dict" if isinstance(value, dict) else "list" if isinstance(value, list) else type(value).__name__
