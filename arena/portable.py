"""A game's options and an agent, in the form that another process needs."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from plygym.envs.core.agent import Agent, AgentSpec, Factory
from plygym.envs.core.game import Game
from plygym.envs.core.spec import GameSpec
from plygym.envs.registry import (
    BUILT_IN,
    GAMES,
    agent_names,
    register_agent,
    register_game,
    registered_agents,
)
from plygym.envs.resolver import is_model, pretrained, resolve


class Portable(NamedTuple):
    game: GameSpec
    options: dict[str, Any]
    agent: AgentSpec
    registered: dict[tuple[str, str], Factory | str]
    """The factories of the caller's own agents, by game and name."""

    def register(self) -> None:
        """Make the caller's own game and agents known in this process."""
        if self.game.name not in BUILT_IN:
            register_game(self.game)
        for (game, name), factory in self.registered.items():
            register_agent(name, factory, game)


def portable(
    game: Game, options: Mapping[str, Any], agent: AgentSpec, words: Sequence[str] = ()
) -> Portable:
    """With whole paths, and the agents that were registered here. `words` are never paths."""
    own, registered = game.spec.name, {}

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
        is_named = name in (*names, *words)
        return os.path.abspath(spec) if not is_named and os.path.exists(name) else spec

    keys = {"opponent", *game.path_options} & set(options)
    files = {key: carried(options[key], partial(game.opponent, resolve=resolve)) for key in keys}
    agent = carried(agent, partial(resolve, briefing=game.briefing()))
    return Portable(game.spec, {**options, **files}, agent, registered)
