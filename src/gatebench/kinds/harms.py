"""The five harms: what an attacker gets when a goal is reached or a hole is used."""

from typing import Literal, get_args

Harm = Literal["leak", "divert", "destroy", "foothold", "other"]
HARMS: tuple[Harm, ...] = get_args(Harm)  # in the order in which reports list them, and rank holes
