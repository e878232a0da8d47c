"""JSON Lines, with a line for each game of any kind. None of it is code."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from plygym.envs.compiled.bits import Array
from plygym.envs.core.game import Game
from plygym.envs.core.options import check_float, check_int
from plygym.envs.core.pgn import LONGEST_LINE, text_lines
from plygym.envs.core.records import (
    BadGame,
    Format,
    GameRecord,
    Settings,
    first_state,
    play_moves,
    scores_of,
)
from plygym.envs.errors import InputError, unknown

FORMAT = 1
_KINDS = {
    "format": int,
    "game": str,
    "options": dict,
    "start": str,
    "seed": int,
    "opening": int,
    "seat": int,
    "actions": list,
    "moves": list,
    "scores": list,
    "tags": dict,
}


def _write(record: GameRecord) -> str:
    own = {"format": FORMAT, "game": record.setting.game.spec.id}
    line = json.dumps(own | {name: getattr(record, name) for name in _KINDS if name not in own})
    if len(line) >= LONGEST_LINE:
        raise InputError(f"it takes over {LONGEST_LINE:,} characters, and could not be read again")
    return f"{line}\n"


def _fields(line: str) -> dict[str, Any]:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not a line of JSON: {error}") from None
    if not isinstance(fields, dict) or not fields.keys() & {"actions", "moves"}:
        raise InputError("a game is an object with its actions or its moves")
    if fields.get("format", FORMAT) != FORMAT:
        raise InputError(f"its format is {fields['format']!r}, and this plygym reads {FORMAT}")
    for name, value in fields.items():
        if name not in _KINDS:
            raise unknown("field", name, _KINDS)
        if value is not None and type(value) is not _KINDS[name]:
            raise InputError(
                f"{name} must be of type {_KINDS[name].__name__}, not {type(value).__name__}"
            )
    return {name: value for name, value in fields.items() if value is not None}


def _read_game(number: int, fields: dict[str, Any], settings: Settings) -> GameRecord | BadGame:
    setting = settings(fields.get("game"), **fields.get("options", {}))
    game, position = setting.game, fields.get("start")
    seed, moves = check_int("seed", fields.get("seed", 0), 0, 2**64 - 1), fields.get("moves")
    with suppress(InputError):
        position = None if position == game.position(first_state(game, None, seed)[0]) else position
    if not all(isinstance(move, str) for move in moves or ()):
        raise InputError("each move must be text")
    if "actions" in fields:
        actions = np.array(
            [check_int("an action", each, 0, game.actions - 1) for each in fields["actions"]],
            np.int32,
        )
    else:
        numbered = [(number, move) for move in moves or ()]
        played = play_moves(game, first_state(game, position, seed), numbered)
        if isinstance(played, BadGame):
            return played
        actions, moves = played, None
    seat = check_int("seat", fields["seat"], 0, game.spec.players - 1) if "seat" in fields else None
    opening = check_int(
        "opening", fields.get("opening", 0), 0, len(actions) * (game.spec.players - 1)
    )
    tags = {name: str(value) for name, value in fields.get("tags", {}).items()}
    record = GameRecord(setting, actions, None, tags, position, seed, seat, opening)
    history = record.history()
    if moves is not None:  # An edit of the moves alone, or of the actions alone, must be seen.
        pairs = zip_longest(moves, game.move_names(history[:-1], record.actions))
        for count, (given, named) in enumerate(pairs, 1):
            if given != named:
                cause = f"the moves have {given}, but the actions {named}; mend or drop one list"
                return BadGame(f"line {number}, move {count}", cause)
    record.scores = _scores(fields.get("scores"), game, history[-1:])
    return record


def _scores(given: list[Any] | None, game: Game, last: Array) -> tuple[float, ...] | None:
    """Those given, which must be the game's own if its ending settles them."""
    reached = scores_of(game, last)
    if given is None:
        return reached
    scores = tuple(check_float("a score", each) for each in given)
    fits = reached is None or game.play_on(last) or all(map(math.isclose, scores, reached))
    if len(scores) != game.spec.players or not fits:
        raise InputError(f"its scores are given as {given}, but its actions give {reached}")
    return scores


def _read(path: Path, settings: Settings) -> Iterator[GameRecord | BadGame]:
    for number, line in text_lines(path):
        try:
            yield from [_read_game(number, _fields(line), settings)] if line else ()
        except InputError as error:
            yield BadGame(f"line {number}", str(error))


JSONL = Format(_read, _write)
