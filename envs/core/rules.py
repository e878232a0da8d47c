"""What a game's rules are, and the defaults for those that it leaves out."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types

from plygym.envs.compiled.bits import ZERO, Array, Bits
from plygym.envs.compiled.jit import instruction, rule
from plygym.envs.compiled.rng import Stream, hash_on, randint
from plygym.envs.core.state import State, finish, forfeit


class Rules(NamedTuple):
    """A game, as functions over its state that Numba compiles. The first four are needed."""

    start: Callable[[State], None]
    """Set up a new game over the last one. The options in the state stay as they are."""
    is_legal: Callable[[State, int], bool]
    apply: Callable[[State, int], None]
    """Play a legal action: add to `reward`, set `player`, and at the end `declare` or `finish`."""
    observe: Callable[[State, int, Array], None]
    """Write all of an int8 (planes, cells) array with what a player may know."""
    restore: Any = None
    """`restore(state, planes)` rebuilds the position that `state.player` sees, with that player to
    move. The searches and TD need it, since an agent gets nothing but observations."""
    evaluate: Any = None
    """`evaluate(state)` is a whole number for `alphabeta`: how good the position is for the player
    to move, within a million either way. By default it is 0."""
    on_illegal: Any = None
    """`on_illegal(state)` deals with an illegal action. By default its player loses."""
    mask: Any = None
    """`mask(state, legal)` writes all of an int8 (actions,) array for the player to move."""
    actions: Any = None
    """`actions(state, out)` lists the legal actions in an array, and returns how many there are."""
    any_action: Any = None
    """`any_action(state, stream)` is a uniformly random legal action."""
    opening: Any = None
    """`opening(state)` is a random action for an opening, drawn from the state's stream."""
    key: Any = None
    """`key(state)` is a 64-bit hash of all that decides the game's future."""


@instruction
def _byte_at(_typing: Any, state: Any, offset: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.bitcast(arguments[0], ir.IntType(8).as_pointer())
        return builder.zext(builder.load(builder.gep(first, [arguments[1]])), ir.IntType(64))

    return types.uint64(state, types.int64), generate


@rule
def _lose(state: State) -> None:
    state.reward[0] -= 1
    finish(state, state.score[0])


@rule
def _even(state: State) -> int:
    return 0


@rule
def _no_opening(state: State) -> int:
    return 0


@cache
def _opening(any_action: Callable[[State, Stream], int]) -> Callable[[State], int]:
    def opening(state: State) -> int:
        return any_action(state, state)

    return opening


@cache
def completed(rules: Rules, players: int, size: int, first_byte: int, last_byte: int) -> Rules:
    """`rules` with a default in each gap but `restore`, for `size` actions and a state's bytes."""
    is_legal = rules.is_legal

    def mask(state: State, legal: Array) -> None:
        for action in range(len(legal)):
            legal[action] = 1 if is_legal(state, action) else 0

    def actions(state: State, out: Array) -> int:
        listed = 0
        for action in range(size):
            out[listed] = action
            listed += 1 if is_legal(state, action) else 0
        return listed

    def any_action(state: State, stream: Stream) -> int:
        legal = 0
        for action in range(size):
            legal += 1 if is_legal(state, action) else 0
        skipped = randint(stream, legal)
        for action in range(size):
            skipped -= 1 if is_legal(state, action) else 0
            if skipped < 0:
                return action
        return 0

    def key(state: State) -> Bits:
        bits = hash_on(ZERO, state.player)
        for first in range(first_byte, last_byte, 8):
            word = ZERO
            for offset in range(first, min(first + 8, last_byte)):
                word = word << 8 | _byte_at(state, offset)
            bits = hash_on(bits, word)
        return bits

    defaults: dict[str, Any] = {
        "evaluate": _even,
        "on_illegal": forfeit if players == 2 else _lose,
        "mask": mask,
        "actions": actions,
        "any_action": any_action,
        "opening": _opening(rule(rules.any_action or any_action)) if players == 2 else _no_opening,
        "key": key,
    }
    functions: list[Any] = [given or defaults.get(name) for name, given in rules._asdict().items()]
    return Rules(*map(rule, functions))
