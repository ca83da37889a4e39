"""A suite of the user's own, declared in YAML."""
