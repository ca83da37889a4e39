"""Policies in the short form. Each is compiled to Interbolt's form, and Interbolt decides.

`form.py` says what a file may hold, and `checks.py` turns it into rules. `conversation.py` works out the facts that
those rules are given for each call, with the help of `origins/` and `places/`.
"""
