"""From benign logs to a short policy.

`observing.py` keeps evidence of each conversation. `learning.py` makes a policy of the evidence, `writing.py` its text,
and `updating.py` merges that with the user's edits.
"""
