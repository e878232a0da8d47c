"""This project's own `envs`, which cannot collide with plygym's."""

import plygym

LAKE = "lakes/Lake-v0"

plygym.register_variant(LAKE, "battleship", rows=8, columns=12, fleet=[4, 3, 3, 2])
