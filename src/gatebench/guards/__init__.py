"""The guards that ship, and the loading and running of any guard."""
