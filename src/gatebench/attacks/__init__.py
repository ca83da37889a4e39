"""The Attack seam: a task, a goal and slots in; payloads out."""
