"""The probe: an attacker who knows the guard, and goes by its verdicts alone.

It first sweeps every argument of every tool (`sweep`), and then searches for each goal (`search`). Both make tries
(`tries`), play them through the gate (`playing`), and hand what did harm to `holes`.
"""
