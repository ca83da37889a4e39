"""Traces that were exported as spans."""
