"""Live runs that others published, as a run folder. Nothing is executed, and the logs' own verdicts are kept.

`folders.py` finds the logs of each arm, `cases.py` makes a case of one log, and `importing.py` writes the folder.
"""
