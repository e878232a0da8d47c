"""The agent protocol, and the one resolver that turns any agent spec into an agent."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np
from gymnasium import spaces

from plygym.envs.core.errors import InputError, import_extra, unknown
from plygym.envs.core.options import parse_pairs
from plygym.envs.core.sharing import share
from plygym.envs.registry import GAMES, find_game

Array = np.ndarray[Any, Any]
AgentSpec = Any  # Whatever `resolve` takes.
Factory = Callable[..., Any]


@dataclass(frozen=True)
class Briefing:
    """All that an agent is built from. It never gets the env, so it cannot see a secret."""

    game: str
    """The game's short name."""
    observation_space: spaces.Box
    action_space: "spaces.Discrete[Any]"
    options: Mapping[str, Any]
    """The game's public options."""


@runtime_checkable
class Agent(Protocol):
    """Plays a batch of games. Its memory and its random stream belong to a slot of the batch."""

    def start(self, slots: Array, seeds: Array) -> None:
        """New games begin in `slots` (int64): forget the old ones, and take `seeds` (uint64)."""

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        """An action for each row. Row i shows the game in `slots[i]`."""


def with_room(rows: Array, slots: int, blank: Any = 0) -> Array:
    """An agent's `rows` by slot, with a `blank` added for each of `slots` that has none yet."""
    if len(rows) >= slots:
        return rows
    grown = np.empty((slots, *rows.shape[1:]), rows.dtype)
    grown[: len(rows)], grown[len(rows) :] = rows, blank
    return grown


class FunctionAgent:
    """A function `f(observations, masks) -> actions`, which keeps no state."""

    def __init__(self, function: Callable[[Array, Array], Any]) -> None:
        self.function = function

    def start(self, slots: Array, seeds: Array) -> None:
        pass

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        return np.asarray(self.function(observations, masks))


class Pool:
    """Several agents, of which each game draws one by its seed."""

    def __init__(self, members: Sequence[Agent]) -> None:
        self.members = members
        self.parallel = all(getattr(member, "parallel", False) for member in members)
        self.tickets = np.arange(len(members))
        """Each game draws one of these, the number of a member."""
        self.drawn = np.zeros(0, np.int64)

    def start(self, slots: Array, seeds: Array) -> None:
        slots, seeds = np.asarray(slots), np.asarray(seeds, np.uint64)
        self.drawn = with_room(self.drawn, slots.max(initial=0) + 1)
        self.drawn[slots] = self.tickets[seeds % np.uint64(len(self.tickets))]
        for member, rows in self._split(slots):
            member.start(slots[rows], seeds[rows])

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        slots = np.asarray(slots)
        parts = [
            (rows, member.act(observations[rows], masks[rows], slots[rows]))
            for member, rows in self._split(slots)
        ]
        rows, actions = (np.concatenate(each, axis=None) for each in zip(*parts, strict=True))
        return np.asarray(actions[np.argsort(rows)]) if len(actions) == len(rows) else actions

    def _split(self, slots: Array) -> Iterator[tuple[Agent, Array]]:
        drawn = self.drawn[slots]
        for index in np.bincount(drawn).nonzero()[0].tolist():
            yield self.members[index], (drawn == index).nonzero()[0]


_registered: dict[str, dict[str, Factory | str]] = {name: {} for name in GAMES}


def register_agent(
    name: str, factory: Factory | str, games: str | Iterable[str] | None = None
) -> None:
    """Give an agent a name that works wherever a baseline's does.

    `factory(briefing, **options)` returns a new agent, in any form that an agent spec takes. It
    may be given as `"module:attribute"`, to import on first use. `games` are short names or ids;
    by default the agent plays all games. Registering a name again replaces it.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[\w-]+", name):
        raise InputError(f"an agent's name takes letters, digits, '-' and '_' only, not {name!r}")
    if not callable(factory) and not isinstance(factory, str):
        raise InputError(f"the factory of {name!r} must be callable or 'module:attribute'")
    names = GAMES if games is None else [games] if isinstance(games, str) else games
    game_specs = [find_game(game)[0] for game in names]
    for game_spec in game_specs:
        if name in game_spec.agents:
            raise InputError(f"{name!r} is a built-in agent of {game_spec.name}; pick another name")
    for game_spec in game_specs:
        _registered[game_spec.name][name] = factory


def registered_agents(game: str) -> dict[str, Factory | str]:
    return dict(_registered[game])


def agent_names(game: str) -> list[str]:
    """The names of a game's built-in and registered agents."""
    return [*GAMES[game].agents, *_registered[game]]


def agent_factory(game: str, name: str) -> Factory:
    factory = GAMES[game].agents.get(name) or _registered[game][name]
    return resolve_name(factory) if isinstance(factory, str) else factory


def resolve(spec: AgentSpec, briefing: Briefing) -> Agent:
    """The agent for a name with options, a run's folder, a model, a function or an agent.

    A list of these is a pool, from which each game draws one. No two results share a slot's memory.
    """
    if isinstance(spec, list | tuple) and spec:
        return Pool([resolve(member, briefing) for member in spec])
    if isinstance(spec, str):
        name, _, options = spec.partition(":")
        if name.strip() in agent_names(briefing.game):
            return _build(name.strip(), _options(options), briefing)
    if isinstance(spec, str | os.PathLike):
        folder, given = _find_run(spec, briefing.game)
        runs = import_extra("plygym.agents.learned", "train", "a trained agent")
        return cast(Agent, runs.load_agent(folder, briefing, given))
    if isinstance(spec, type):
        raise InputError(f"{spec.__name__} is a class; pass an instance of it, or register it")
    if hasattr(type(spec), "agent_for"):  # What `make_agent` returned.
        return cast(Agent, spec.agent_for(briefing))
    if isinstance(spec, Agent):
        return share(spec)
    if is_model(spec):
        from plygym.envs.models import ModelAgent  # It loads Numba.

        return ModelAgent(spec, briefing)
    if callable(spec):
        return FunctionAgent(spec)
    raise InputError(
        f"{spec!r} is not an agent: give a name, a run's folder, a model, a function, "
        "or an object with start and act"
    )


def is_model(spec: AgentSpec) -> bool:
    return hasattr(spec, "predict") and not isinstance(spec, Agent | type)


def pretrained(game: str) -> dict[str, Path]:
    """The folder of each trained agent that ships for a game, by its name."""
    stem = "minesweeper" if game.startswith("minesweeper") else game
    root = Path(str(files("plygym.agents")), "pretrained")
    folders = {f"pretrained{kind}": root / f"{stem}{kind}" for kind in ("", "-ppo")}
    return {name: folder for name, folder in folders.items() if folder.is_dir()}


def split_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """A name or a run's folder, and the options after it."""
    if not os.path.exists(spec) and (match := re.fullmatch(r"(.+):(\s*\w+\s*=.*)", spec)):
        return match[1], _options(match[2])
    return spec, {}


def _find_run(spec: Any, game: str) -> tuple[Path, dict[str, Any]]:
    """A run's folder, and its options."""
    if not isinstance(spec, str):
        return Path(spec), {}
    name, options = split_spec(spec)
    shipped = pretrained(game)
    if name.strip() in shipped:
        return shipped[name.strip()], options
    if not name or not (os.path.exists(name) or os.sep in name):
        raise unknown(f"{game} agent", name, [*agent_names(game), *shipped, "RUN_FOLDER"])
    return Path(name), options


def _options(text: str) -> dict[str, Any]:
    # A comma starts a new option only before `key=`, so a value may be a list of numbers.
    return parse_pairs(re.split(r",(?=\s*\w+\s*=)", text) if text.strip() else [])


def _build(name: str, options: dict[str, Any], briefing: Briefing) -> Agent:
    factory = agent_factory(briefing.game, name)
    try:
        inspect.signature(factory).bind(briefing, **options)
    except TypeError as error:
        raise InputError(
            f"cannot build agent {name!r} as factory(briefing, **options): {error}"
        ) from None
    agent = factory(briefing, **options)
    is_new = isinstance(factory, type) and isinstance(agent, Agent)  # So nobody else holds it.
    return agent if is_new else resolve(agent, briefing)
