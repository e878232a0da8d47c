"""A game's options and an agent, in the form that another process needs."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from plygym.envs.core.agent import Agent, AgentSpec, Factory
from plygym.envs.core.game import Game
from plygym.envs.core.spec import GameSpec
from plygym.envs.registry import (
    BUILT_IN,
    GAMES,
    NETWORKS,
    OwnNetwork,
    agent_names,
    register_agent,
    register_game,
    registered_agents,
)
from plygym.envs.resolver import is_model, pretrained, resolve, split_spec


@dataclass(frozen=True)
class _Registered:
    """What the caller has registered, of which the work has need."""

    game: GameSpec
    agents: dict[tuple[str, str], Factory | str]
    """By game and name."""
    networks: dict[str, OwnNetwork]

    def __deepcopy__(self, memo: object) -> "_Registered":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Only cloudpickle takes along the code of a module from `--import`, which workers lack.
        return _unpickled, (cloudpickle.dumps((self.game, self.agents, self.networks)),)


def _unpickled(content: bytes) -> _Registered:
    return _Registered(*cloudpickle.loads(content))


class Portable(NamedTuple):
    options: dict[str, Any]
    agent: AgentSpec
    registered: _Registered

    @property
    def game(self) -> GameSpec:
        return self.registered.game

    def register(self) -> None:
        """Make the caller's own game, agents and networks known in this process."""
        if self.game.name not in BUILT_IN:
            register_game(self.game)
        for (game, name), factory in self.registered.agents.items():
            register_agent(name, factory, game)
        NETWORKS.update(self.registered.networks)


def portable(
    game: Game,
    options: Mapping[str, Any],
    agent: AgentSpec,
    words: Sequence[str] = (),
    network: str | None = None,
) -> Portable:
    """With whole paths, and what was registered here. `words` are never paths."""
    own, registered, networks = game.spec.name, {}, {network}

    def carried(spec: Any, build: Callable[[AgentSpec], Agent]) -> Any:
        if isinstance(spec, list | tuple):
            return [carried(member, build) for member in spec]
        if is_model(spec):
            return build(spec)  # Its env does not travel, so its wrappers are read here.
        if not isinstance(spec, str | os.PathLike):
            return spec
        name = str(spec).partition(":")[0].strip()
        for each in GAMES:  # An opponent may be an agent of another game.
            if factory := registered_agents(each).get(name):
                registered[each, name] = factory
        names = *agent_names(own), *pretrained(own), *(key for _, key in registered)
        path = Path(split_spec(spec)[0] if isinstance(spec, str) else spec)
        if (isinstance(spec, str) and name in (*names, *words)) or not os.path.exists(path):
            return spec
        networks.update(import_module("plygym.agents.runs").networks_in(path))
        return os.path.abspath(spec)

    keys = {"opponent", *game.path_options} & set(options)
    files = {key: carried(options[key], partial(game.opponent, resolve=resolve)) for key in keys}
    agent = carried(agent, partial(resolve, briefing=game.briefing()))
    needed = {name: each for name, each in NETWORKS.items() if name in networks}
    return Portable({**options, **files}, agent, _Registered(game.spec, registered, needed))
