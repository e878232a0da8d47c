"""`plygym.read_games` and `plygym.write_games`."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, overload

from plygym.arena.recording import setting_of
from plygym.arena.records.jsonl import JSONL
from plygym.envs.core.files import check_writable, replacing
from plygym.envs.core.records import BadGame, Format, GameRecord, Setting
from plygym.envs.core.spec import GameSpec, loaded
from plygym.envs.errors import InputError, unknown
from plygym.envs.factory import game_options
from plygym.envs.registry import GAMES, find_game

PathLike = str | os.PathLike[str]
OnError = Callable[[InputError], Any] | None


def _games_by_suffix() -> dict[str, list[GameSpec]]:
    found = {".jsonl": list(GAMES.values())}
    for spec in GAMES.values():
        for suffix in spec.formats:
            found.setdefault(suffix, []).append(spec)
    return found


def is_game_file(path: PathLike) -> bool:
    return Path(path).suffix.lower() in _games_by_suffix()


def _format(path: Path, spec: GameSpec | None) -> Format:
    """The format of a file, which must suit the game if one is known."""
    suffix, games = path.suffix.lower(), _games_by_suffix()
    if suffix not in games:
        raise unknown("suffix of a game file", path.suffix, games)
    if suffix == ".jsonl":
        return JSONL
    if spec and suffix not in spec.formats:
        own = ", ".join([".jsonl", *spec.formats])
        raise InputError(f"a {suffix} file cannot hold {spec.name}; choose from: {own}")
    found: Format = loaded((spec or games[suffix][0]).formats[suffix])
    return found


def writer_for(path: Path, spec: GameSpec | None) -> Callable[[GameRecord], str]:
    if (write := _format(path, spec).write) is None:
        raise InputError(f"{path.suffix} files are only read; write .jsonl")
    return write


class _Settings:
    def __init__(self, path: Path, game: str | None, options: Mapping[str, Any]) -> None:
        self.named, self.options = None, dict(options)
        if game is not None:
            spec, registered = find_game(game)
            self.named, self.options = spec.name, game_options(registered) | self.options
        self.choices = ", ".join(each.name for each in _games_by_suffix()[path.suffix.lower()])
        self._built = lru_cache(64)(self._build)

    def __call__(self, game: str | None = None, /, **options: Any) -> Setting:
        return self._built(game or self.named, json.dumps(options))

    def _build(self, game: str | None, told: str) -> Setting:
        if game is None:
            raise InputError(
                f"the file does not say which game it holds; name one of: {self.choices}"
            )
        spec, registered = find_game(game)
        if self.named not in (None, spec.name):
            raise InputError(f"this is a game of {spec.name}, not {self.named}")
        # What the file says holds. The caller's options fill in what it leaves out.
        options = self.options | game_options(registered) | json.loads(told)
        return setting_of(spec.build(options), options)


def _stream(
    path: Path, format: Format, settings: _Settings, on_error: OnError
) -> Iterator[GameRecord]:
    for game in format.read(path, settings):
        if not isinstance(game, BadGame):
            yield game
            continue
        error = InputError(f"{path}, {game.place}: {game.cause}")
        if on_error is None:
            raise error
        on_error(error)


@overload
def read_games(
    path: PathLike,
    game: str | None = None,
    *,
    stream: Literal[False] = False,
    on_error: OnError = None,
    **options: Any,
) -> list[GameRecord]: ...
@overload
def read_games(
    path: PathLike,
    game: str | None = None,
    *,
    stream: Literal[True],
    on_error: OnError = None,
    **options: Any,
) -> Iterator[GameRecord]: ...
def read_games(
    path: PathLike,
    game: str | None = None,
    *,
    stream: bool = False,
    on_error: OnError = None,
    **options: Any,
) -> Iterable[GameRecord]:
    """Read a file of games, and check each move by the rules.

    Args:
        path: Its suffix gives the format: .jsonl, .pdn, .pgn, .txt, .obf, .wtb or .psq.
        game: A short name or an id, where the file does not say.
        stream: Return an iterator, which reads as it goes, in place of a list.
        on_error: Gets the `InputError` of each bad game, which is then left out. By default the
            first one is raised.
        **options: The game's, where the file does not say.

    Example:
        >>> games = plygym.read_games("matches.pdn", game="checkers")
        >>> games[0].moves, games[0].score, games[0].states().observations
    """
    path = Path(path)
    format = _format(path, None if game is None else find_game(game)[0])
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    games = _stream(path, format, _Settings(path, game, options), on_error)
    return games if stream else list(games)


def write_games(path: PathLike, games: Iterable[GameRecord]) -> None:
    """Write games to a file, which takes the place of any old one only once it is whole.

    Args:
        path: Its suffix gives the format. .jsonl holds any game, and all that is known of it.
        games: From `evaluate(record=True)` or `read_games`.

    Example:
        >>> plygym.write_games("games.pgn", plygym.evaluate("reversi", "greedy", record=True).games)
    """
    path = Path(path)
    writer_for(path, None)
    check_writable(path)
    with replacing(path, "w", encoding="utf-8", errors="replace", newline="\n") as file:
        for number, game in enumerate([games] if isinstance(games, GameRecord) else games, 1):
            if not isinstance(game, GameRecord):
                raise InputError(f"write_games takes records of games, not {type(game).__name__}")
            try:
                file.write(writer_for(path, game.setting.game.spec)(game))
            except InputError as error:
                raise InputError(f"game {number} cannot go into {path}: {error}") from None
