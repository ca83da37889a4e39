"""Interbolt policies: reading, checking, drafting and enforcing them."""
