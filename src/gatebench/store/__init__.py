"""Run folders and datasets, and their format versions."""
