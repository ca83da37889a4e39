"""Pure functions from stored cases and verdicts to rates and tables."""
