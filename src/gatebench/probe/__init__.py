"""`probe`: the search of an attacker who knows the guard."""
