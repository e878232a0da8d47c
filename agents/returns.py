"""What the two learners by compiled self-play share: TD's tables, and `master`'s networks."""

from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import rule

FIRST_SQUARES = 4.0  # AdaGrad's sum starts here, or a weight's first step would dwarf the rest.


@rule
def lambda_return(plies: Array, index: int, later: float, decay: float) -> float:
    """For the mover at a ply of a game, from that at the next ply."""
    ply = plies[index]
    if ply.explored or index == len(plies) - 1:
        return float(ply.value)  # What follows a random move says nothing of this position.
    later *= 1 if plies[index + 1].player == ply.player else -1
    return float(decay * later + (1 - decay) * ply.value)
