"""Published defenses, written from their descriptions."""
