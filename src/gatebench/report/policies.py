"""What `policy check` says."""

from collections.abc import Sequence

from gatebench.guards.policy.file import PolicyFile
from gatebench.guards.policy.short.file import ShortFile
from gatebench.text import printable


def policy_findings(findings: Sequence[str], suites: Sequence[str], files: Sequence[PolicyFile], out: object) -> str:
    """List what `policy check` found in these files, against the tools of these suites. `out` got the compiled one."""
    against = f" against {', '.join(suites)}." if suites else ". To check its names too, give --tools or --suite."
    lines = [*findings, f"{len(findings)} findings{against}"]
    is_short = any(isinstance(file, ShortFile) for file in files)
    if not is_short and any(file.needs_labels for file in files):
        lines += [
            "Its rules read argument labels, which only gatebench makes. Stock Interbolt would allow what they block:",
            "ship it through gatebench's Gate, proxy or framework hooks.",
        ]
    if out and is_short:
        lines.append(f"Compiled to {out}, for reading. Without gatebench it blocks every call, so ship the short file.")
    elif out:
        lines.append(f"Written as version 2.0 to {out}")
    elif any(file.was_version_1 for file in files):
        lines.append("This is a version 1.0 policy. gatebench reads it; --out FILE writes it as 2.0 for Interbolt.")
    return "\n".join(map(printable, lines))
