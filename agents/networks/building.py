"""From a run's settings and weights to its network, whether it is ours or a registered one."""

import copy
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor, nn

from plygym.agents.networks.built_in import BoardNetwork, DenseNetwork
from plygym.agents.networks.mine_counting import MineCountingNetwork
from plygym.agents.networks.n_tuple import NTupleNetwork
from plygym.agents.networks.recurrent import Recurrent
from plygym.agents.runs import Checkpoint, Run, Tensors
from plygym.agents.settings import NetworkSettings
from plygym.envs.core.agent import Briefing
from plygym.envs.core.options import built_by, parse_options
from plygym.envs.core.spec import loaded
from plygym.envs.errors import InputError, unknown
from plygym.envs.registry import BUILT_IN_NETWORKS, GAMES, NETWORKS, own_network

_OF_A_GAME = {"mine-counting": MineCountingNetwork, "n-tuple": NTupleNetwork}


def build_network(briefing: Briefing, settings: NetworkSettings) -> nn.Module:
    name, options = settings.network_name, parse_options(settings.network.partition(":")[2])
    space, actions = briefing.observation_space, int(briefing.action_space.n)
    network: nn.Module
    if name in BUILT_IN_NETWORKS:
        if options:
            raise InputError(f"the network {name} takes no options: set channels and layers")
        if name in _OF_A_GAME:
            network = _OF_A_GAME[name](GAMES[briefing.game].build(briefing.options), settings)
        else:
            network = (DenseNetwork if name == "dense" else BoardNetwork)(space, actions, settings)
    elif own := own_network(name):
        made = built_by(loaded(own.factory), f"network {name!r}", briefing, options)
        # A factory may hand out the same layers again, and two runs must not share weights.
        network = _checked(copy.deepcopy(made), name, (2, *space.shape), actions)
    else:
        raise unknown("network", name, [*BUILT_IN_NETWORKS, *NETWORKS])
    units = settings.recurrent_units()
    return Recurrent(network, space, actions, units) if units else network


def _checked(network: Any, name: str, shape: tuple[int, ...], actions: int) -> nn.Module:
    if not isinstance(network, nn.Module) or next(network.parameters(), None) is None:
        raise InputError(f"the factory of network {name!r} must return a module with parameters")
    try:
        with torch.no_grad():
            outputs = network.cpu().eval()(torch.zeros(shape, dtype=torch.int8))
    except (RuntimeError, TypeError, IndexError) as error:
        raise InputError(f"network {name!r} fails on an int8 tensor of {shape}: {error}") from error
    parts = outputs if isinstance(outputs, tuple | list) else [outputs]
    shapes = [tuple(each.shape) if isinstance(each, Tensor) else type(each) for each in parts]
    if shapes not in ([(2, actions), (2,)], [(2, actions), (2, 1)]):
        raise InputError(
            f"network {name!r} must return logits of (2, {actions}) and values of (2,) "
            f"for 2 observations, not {', '.join(map(str, shapes))}"
        )
    return network


def check_registered(run: Run, folder: Path) -> None:
    name = run.network_name
    if name is None or name in BUILT_IN_NETWORKS or own_network(name):
        return
    module = run.network_module
    is_known = isinstance(module, str) and module != "__main__"
    where = f"{module!r}, or another module" if is_known else "a module"
    raise InputError(
        f"the run in {folder} needs the network {name!r}: first import {where} that calls "
        f"plygym.register_network({name!r}, ...); a command takes --import MODULE"
    )


def arrays_of(tensors: dict[str, Tensor]) -> Tensors:
    """NumPy has no bfloat16, so that becomes float32."""
    return {
        name: (each.float() if each.dtype is torch.bfloat16 else each).cpu().contiguous().numpy()
        for name, each in ((name, each.detach()) for name, each in tensors.items())
    }


def load_weights(network: nn.Module, checkpoint: Checkpoint, folder: Path) -> None:
    if isinstance(network, Recurrent) and "memory.scale" not in checkpoint.network:
        network = network.network  # It goes on from a run with no memory.
    own = network.state_dict()
    checkpoint.check_fit({name: tuple(each.shape) for name, each in own.items()}, folder)
    stored = {
        name: torch.tensor(checkpoint.network[name]).to(each.dtype) for name, each in own.items()
    }
    network.load_state_dict(stored, assign=any(each.is_meta for each in own.values()))


def restore_network(
    briefing: Briefing, run: Run, checkpoint: Checkpoint, folder: Path
) -> nn.Module:
    """A run's network, ready to play. The caller's random streams stay where they were."""
    check_registered(run, folder)
    # On `meta` no first weights are drawn. But a user's network may hold more than is stored.
    is_ours = run.network_name in BUILT_IN_NETWORKS
    context: AbstractContextManager[Any] = (
        torch.device("meta") if is_ours else torch.random.fork_rng([])
    )
    with context:
        network = build_network(briefing, cast(NetworkSettings, run.settings))
    load_weights(network, checkpoint, folder)
    return network.eval()
