"""The logs of agents and benchmarks, and gatebench's own files."""
