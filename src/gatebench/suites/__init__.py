"""The Suite seam, with AgentDojo and suites declared in YAML behind it."""
