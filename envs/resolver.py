"""The one place that turns any agent spec into an agent."""

import inspect
import os
import re
from importlib.resources import files
from pathlib import Path
from typing import Any, cast

from plygym.envs.core.agent import Agent, AgentSpec, Briefing, FunctionAgent
from plygym.envs.core.options import parse_pairs
from plygym.envs.core.pool import Pool
from plygym.envs.core.sharing import share
from plygym.envs.errors import InputError, import_extra, unknown
from plygym.envs.plugins import load_plugins
from plygym.envs.registry import GAMES, agent_factory, agent_names


def resolve(spec: AgentSpec, briefing: Briefing) -> Agent:
    """The agent for a name with options, a run's folder, a model, a function or an agent.

    A list of these is a pool, from which each game draws one. No two results share a slot's memory.
    """
    if isinstance(spec, list | tuple) and spec:
        return Pool([resolve(member, briefing) for member in spec])
    if isinstance(spec, str):
        name, _, options = spec.partition(":")
        is_known = name.strip() in (*agent_names(briefing.game), "pretrained", "pretrained-ppo")
        if not is_known and not os.path.exists(name):
            load_plugins()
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
    stem = GAMES[game].pretrained or game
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


def runs_in_threads(spec: AgentSpec, agent: Agent) -> bool:
    """Whether each thread may have an agent of its own from `spec`, and would gain by it."""
    return _is_named(spec) and getattr(agent, "parallel", False)


def _is_named(spec: Any) -> bool:
    """Whether each `resolve` of a spec builds a new agent."""
    return (
        all(map(_is_named, spec))
        if isinstance(spec, list | tuple)
        else isinstance(spec, str | os.PathLike)
    )
