"""The Agent seam: a script, a recording, a model, or the user's own."""
