"""A distribution over the legal actions, in as few passes over (games, actions) as will do."""

from typing import Any

import torch
from torch import Tensor

_BARRED = 1e8  # Taken from the logit of an action outside the mask.
_LEAST = -50.0  # `exp` takes ten times as long where its result underflows.


def _weights(logits: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """The logits less the largest legal one, and their `exp`, which is 0 outside the mask."""
    legal = masks.float()  # On a CPU, `where` would take a branch for each action.
    shifted = (legal - 1).mul_(_BARRED).add_(logits)
    shifted.sub_(shifted.amax(1, keepdim=True)).clamp_(min=_LEAST)
    return shifted, legal.mul_(shifted.exp())


def draw(logits: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """A legal action for each row, and its log-probability."""
    shifted, weights = _weights(logits, masks)
    if weights.is_cpu:  # There `multinomial` draws a number for each action, and one a row will do.
        sums = weights.cumsum_(1)
        totals = sums[:, -1:]
        points = (1 - torch.rand(len(sums), 1)) * totals
        actions = torch.searchsorted(sums, points).clamp_(max=sums.shape[1] - 1)
    else:  # A parallel sum can round so that a weight of 0 seems to add to it.
        actions, totals = weights.multinomial(1), weights.sum(1, keepdim=True)
    return actions[:, 0], (shifted.gather(1, actions) - totals.log())[:, 0]


class _Rated(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, masks: Tensor, actions: Tensor) -> Any:
        shifted, weights = _weights(logits, masks)
        totals, actions = weights.sum(1, keepdim=True), actions[:, None]
        chances, log_totals = weights.div_(totals), totals.log()
        means = (chances * shifted).sum(1, keepdim=True)
        context.save_for_backward(shifted, chances, means, actions)
        return shifted.gather(1, actions) - log_totals, log_totals - means

    @staticmethod
    def backward(context: Any, of_log_probs: Tensor, of_entropies: Tensor) -> Any:
        """By a logit, these change by `chosen - chance` and by `chance * (mean - logit)`."""
        shifted, chances, means, actions = context.saved_tensors
        by_row = of_entropies * means - of_log_probs
        gradients = torch.addcmul(by_row, shifted, of_entropies.contiguous(), value=-1)
        return gradients.mul_(chances).scatter_add_(1, actions, of_log_probs), None, None


def log_probs_and_entropies(
    logits: Tensor, masks: Tensor, actions: Tensor
) -> tuple[Tensor, Tensor]:
    """For each row: the log-probability of its action, and the entropy of its distribution."""
    log_probs, entropies = _Rated.apply(logits.float(), masks, actions)  # type: ignore[no-untyped-call]
    return log_probs[:, 0], entropies[:, 0]
