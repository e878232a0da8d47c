"""Keeping a training and the rest of its process from disturbing each other.

Stable-Baselines3 draws from the global generators of `random`, NumPy and torch. So one training at
a time has them, and the caller gets them back as they were.
"""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from stable_baselines3.common.utils import set_random_seed
from torch.distributions import Distribution

from plygym.envs.compiled.stopping import check_stop

_generators = threading.RLock()


@contextmanager
def isolated(seed: int, device: torch.device) -> Iterator[None]:
    while not _generators.acquire(timeout=0.1):
        check_stop()
    cudnn = torch.backends.cudnn
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    flags = Distribution._validate_args, cudnn.deterministic, cudnn.benchmark
    devices: list[int] | None = [] if device.type == "cpu" else None
    try:
        with torch.random.fork_rng(devices, device_type=device.type):
            set_random_seed(seed, using_cuda=device.type == "cuda")
            # Torch checks each distribution that it builds, which costs a tenth of the time.
            Distribution.set_default_validate_args(False)
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
        Distribution._validate_args, cudnn.deterministic, cudnn.benchmark = flags
        _generators.release()
