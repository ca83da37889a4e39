"""The static experiment: mutators, twins and scoring."""
