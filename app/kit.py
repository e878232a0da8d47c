"""All that the author of a game needs. The manual's page on adding a game shows them in use."""

from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.mistakes import RuleError
from plygym.envs.compiled.rng import randint, uniform
from plygym.envs.core.game import Game, Layout
from plygym.envs.core.options import Options, option
from plygym.envs.core.rules import Rules
from plygym.envs.core.spec import GameSpec, Score
from plygym.envs.core.state import NOBODY, declare, finish, state_dtype
from plygym.envs.core.symmetry import Symmetry
from plygym.envs.errors import InputError

__all__ = [
    "NOBODY",
    "Game",
    "GameSpec",
    "InputError",
    "Layout",
    "Options",
    "RuleError",
    "Rules",
    "Score",
    "Symmetry",
    "declare",
    "finish",
    "option",
    "randint",
    "rule",
    "state_dtype",
    "uniform",
]
