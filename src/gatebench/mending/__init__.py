"""Edits to a short policy, each of which is tried through a gate before it is proposed.

`allowing.py` lets calls through that a record shows were stopped, and `closing.py` closes a probe's holes.
"""
