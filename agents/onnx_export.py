"""A run's network as an ONNX file, which plays without plygym or torch."""

import logging
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from plygym.agents.loading import load
from plygym.envs.core.files import check_writable, write_whole
from plygym.envs.errors import InputError, import_extra


class _Player(nn.Module):
    """What `NetworkPlayer` does, as one graph."""

    def __init__(self, network: nn.Module, hiding_plane: int | None) -> None:
        super().__init__()
        self.network, self.hiding_plane = network, hiding_plane

    def forward(self, observations: Tensor, masks: Tensor, state: Tensor | None = None) -> Any:
        logits, values, *later = self.network(observations, *[state] * (state is not None))
        ranks = logits = torch.where(masks.bool(), logits.float(), -torch.inf)
        if self.hiding_plane is not None:
            hides = observations[:, self.hiding_plane, 0, :1].bool()
            gumbel = -(-torch.rand_like(logits).clamp(1e-20, 1 - 1e-7).log()).log()
            ranks = torch.where(hides, logits + gumbel, logits)
        return ranks.argmax(1), logits, values.reshape(-1).float(), *later


def export_onnx(folder: Path, path: Path, overwrite: bool) -> None:
    import_extra("onnxscript", "onnx", "--onnx")
    check_writable(path)
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; add --overwrite")
    _, _, settings, game, network = load(folder)
    inputs = {
        "observations": torch.zeros((2, *game.shape), dtype=torch.int8),
        "masks": torch.ones((2, game.actions), dtype=torch.int8),
    }
    outputs = ["actions", "logits", "values"]
    if units := settings.recurrent_units():
        inputs["state"] = torch.zeros(2, units)
        outputs.append("next_state")
    player = _Player(network, game.hiding_plane if settings.has_policy else None).eval()
    # The exporter remarks on its own insides, and on packages that no network here needs.
    log = logging.getLogger("torch.onnx")
    level = log.level
    try:
        log.setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                player,
                tuple(inputs.values()),
                input_names=list(inputs),
                output_names=outputs,
                dynamic_shapes=[{0: "batch"} for _ in inputs],
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(f"torch cannot export the network {settings.network}: {cause}") from error
    finally:
        log.setLevel(level)
    assert program is not None
    write_whole(path, program.model_proto.SerializeToString())
