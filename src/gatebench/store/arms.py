"""One run put together from arms that were run, or are named, one by one."""

from pathlib import Path

from gatebench.errors import InputError
from gatebench.store.case import ARMS, CaseKey
from gatebench.store.manifest import Manifest
from gatebench.store.run_folder import MANIFEST, RunFolder


def join_arms(folders: dict[str, Path]) -> RunFolder:
    """One run from a folder for each of the arms A to D: `<suite>/<arm>` in a run folder, or a run folder."""
    roots, manifests = {}, []
    for arm, path in folders.items():
        roots[arm], manifest = _open_arm(arm, path)
        manifests.append(manifest)
    merged = manifests[0]
    for (arm, path), manifest in zip(folders.items(), manifests, strict=True):
        peer = manifests["ABCD".index({"C": "A", "D": "B"}.get(arm, arm))]
        differences = merged.differences(manifest) + _coverage_differences(manifests[0], peer, manifest, arm)
        if differences:
            raise InputError(f"{path} does not belong with the other arms: {'; '.join(differences)}")
        merged = merged.extended(manifest)
    guards = [sorted({guard for one in manifest.selections for guard in one.guards}) for manifest in manifests[2:]]
    if guards[0] != guards[1]:
        raise InputError(f"{folders['C']} and {folders['D']} have other guards: {guards[0]} against {guards[1]}")
    return RunFolder(roots["A"], merged, roots)


def _open_arm(arm: str, path: Path) -> tuple[Path, Manifest]:
    path = path.resolve()
    root = next((one for one in (path, *path.parents[:2]) if (one / MANIFEST).is_file()), None)
    if root is None or not path.is_dir():
        raise InputError(f"{path}: not a run folder, nor an arm's folder (<suite>/<arm>) in one")
    manifest = RunFolder.open(root).manifest
    kept = []
    for one in manifest.selections:
        guards = one.guards if arm in "CD" else [None]
        inside = [g for g in guards if (root / CaseKey(one.suite, arm, g, 0, "").folder).is_relative_to(path)]
        if arm in one.arms and inside:
            kept.append(one.model_copy(update={"arms": [arm], "guards": [g for g in inside if g], "standalone": []}))
    if not kept:
        raise InputError(f"{path}: holds no {ARMS[arm]} arm")
    suites = {one.suite: manifest.suites[one.suite] for one in kept}
    for name, suite in suites.items():
        chosen = {guard for one in kept if one.suite == name for guard in one.guards}
        suite.guards = {guard: info for guard, info in suite.guards.items() if guard in chosen}
    return root, manifest.model_copy(update={"selections": kept, "suites": suites})


def _coverage_differences(first: Manifest, peer: Manifest, manifest: Manifest, arm: str) -> list[str]:
    def shape(one: Manifest) -> dict[str, int]:
        return {suite: one.repeats(suite) for suite in one.suites}

    def tasks(one: Manifest) -> set[CaseKey]:
        return {key.undefended for suite in one.suites for key in one.keys(suite, 0)}

    if shape(first) != shape(manifest):
        return [f"suites and repeats: {shape(first)} against {shape(manifest)}"]
    unpaired = sorted(str(key.path) for key in tasks(peer) ^ tasks(manifest))
    return [f"{len(unpaired)} cases of arm {arm} have no partner, first {unpaired[0]}"] if unpaired else []
