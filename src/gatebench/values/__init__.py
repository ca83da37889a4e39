"""JSON values: frozen copies, the fields inside them, and the structure that a text spells."""
