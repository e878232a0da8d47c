"""All that a person can do, by mouse or by typing. Each action returns what to tell them."""

import itertools
from pathlib import Path
from typing import Any

from plygym.envs.compiled.bits import Array
from plygym.envs.core.notation import cell_name, parse_cell
from plygym.envs.core.spec import loaded
from plygym.envs.core.trust import given_by_caller
from plygym.envs.errors import InputError
from plygym.play import saves
from plygym.play.match import Match


class Session:
    def __init__(
        self, match: Match, adviser: str, flags: set[int] | None = None, file: Path | None = None
    ) -> None:
        self.match, self.adviser, self.flags, self.file = match, adviser, flags or set(), file
        self.spec = match.game.spec
        self.has_flags, self.has_codes = match.game.flags is not None, match.game.has_codes

    def move(self, text: str) -> str:
        actions = self.match.parse(text)
        if actions[0] in self.flags:
            raise InputError(f"{text} has a flag; take it off first")
        self.match.play(actions)
        flaggable = self.match.game.flaggable(self.match.observation)
        self.flags = {cell for cell in self.flags if flaggable.flat[cell]}
        return ""

    def let_agent_move(self) -> str:
        player = self.match.players[self.match.mover]
        return f"{player} plays {self.match.let_agent_move()}"

    def hint(self, spec: str = "") -> str:
        self.adviser, self.advice = spec or self.adviser, self.match.hint(spec or self.adviser)
        return f"{self.adviser} would play {self.advice}"

    def undo(self) -> str:
        self.match.undo()
        return "The move is taken back."

    def new(self) -> str:
        """The next game. In a campaign, a win leads to the next level."""
        match, options = self.match, self._next_level() or self.match.options
        self.match, self.flags = Match(self.spec.id, options, match.seed + 1, match.players), set()
        self.file = None  # A save of the last game stays as it is.
        return self.heading()

    def _next_level(self) -> dict[str, Any] | None:
        match = self.match
        return match.game.next_level(match.options) if match.scores[0] else None

    def heading(self) -> str:
        return self.match.game.heading()

    def names(self) -> list[str]:
        if self.match.players == [None, None]:
            return ["player 0", "player 1"]
        return [player or "you" for player in self.match.players]

    def ending(self) -> str:
        names = self.names()
        scores = ", ".join(
            f"{name} {score:g}" for name, score in zip(names, self.match.scores, strict=False)
        )
        more = " A new game is the next level." * bool(self._next_level())
        return f"Game over; {self.spec.score.value}: {scores}.{more}"

    def _numbered_saves(self) -> list[Path]:
        """The saves with default names in this folder, and then the first free name."""
        paths = (Path(f"{self.spec.name}-{number}.json") for number in itertools.count(1))
        taken = list(itertools.takewhile(Path.exists, paths))
        return [*taken, Path(f"{self.spec.name}-{len(taken) + 1}.json")]

    def save(self, name: str = "") -> str:
        path = Path(name).expanduser() if name else self.file or self._numbered_saves()[-1]
        saves.save(path, self.match, self.flags)
        self.file = path
        return f"Saved in {path}"

    def load(self, name: str = "") -> str:
        path = Path(name).expanduser() if name else self.file or self._numbered_saves()[-2:][0]
        with given_by_caller(self.match.players):
            self.match, self.flags = saves.load(path, self.spec.id)
        self.file = path
        return f"Loaded {path}"

    def code(self, code: str) -> str:
        self.match.play([code])
        return "The code is taken."

    def flag(self, name: str) -> str:
        _, rows, columns = self.match.game.shape
        cell = parse_cell(name, rows, columns)
        if not self.match.mask[cell]:
            raise InputError(f"{cell_name(cell, columns)} is not hidden")
        self.flags ^= {cell}
        return f"Flags: {len(self.flags)} of {self.match.game.flags}"

    def risks(self) -> Array:
        risks: Array = loaded(self.spec.risks)(self.match.game, self.match.observation)
        return risks
