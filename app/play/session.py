"""All that a person can do, by mouse or by typing. Each action returns what to tell them."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from plygym.envs.compiled.bits import Array
from plygym.envs.core.errors import InputError
from plygym.envs.core.notation import cell_name, parse_cell
from plygym.play import saves
from plygym.play.match import Match


class Session:
    def __init__(
        self, match: Match, adviser: str, flags: set[int] | None = None, file: Path | None = None
    ) -> None:
        self.match, self.adviser, self.flags, self.file = match, adviser, flags or set(), file
        self.spec = match.game.spec
        self.has_mines = self.spec.name.startswith("minesweeper")
        self.has_codes = self.spec.name == "colobok"

    def move(self, text: str) -> str:
        actions = self.match.parse(text)
        if actions[0] in self.flags:
            raise InputError(f"{text} has a flag; take it off first")
        self.match.play(actions)
        if self.has_mines:
            self.flags = {cell for cell in self.flags if self.match.observation[-1].flat[cell]}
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
        match, options = self.match, dict(self.match.options)
        if self._levels_left():
            options["level"] += 1
        self.match, self.flags = Match(self.spec.id, options, match.seed + 1, match.players), set()
        self.file = None  # A save of the last game stays as it is.
        return self.heading()

    def _levels_left(self) -> int:
        """In a campaign's level that is won, how many follow it."""
        options = self.match.options
        if not isinstance(options.get("level"), int) or not self.match.scores[0]:
            return 0
        campaign: Any = self.spec.build({"campaign": options.get("campaign") or "default"})
        return len(campaign.levels) - int(options["level"])

    def heading(self) -> str:
        level = self.match.options.get("level")
        return self.spec.name + f", level {level}" * isinstance(level, int)

    def names(self) -> list[str]:
        if self.match.players == [None, None]:
            return ["player 0", "player 1"]
        return [player or "you" for player in self.match.players]

    def ending(self) -> str:
        names = self.names()
        scores = ", ".join(
            f"{name} {score:g}" for name, score in zip(names, self.match.scores, strict=False)
        )
        more = " A new game is the next level." * bool(self._levels_left())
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
        return f"Flags: {len(self.flags)} of {self.match.game.options.mines}"

    def risks(self) -> Array:
        """Each hidden cell's chance of a mine, from what is on the board; NaN for an open one."""
        from plygym.baselines.minesweeper.probabilities import mine_probabilities

        observation = self.match.observation
        hidden = observation[-1] == 1
        risks = mine_probabilities(
            np.where(hidden, -1, observation.argmax(axis=0)), self.match.game.options.mines
        )
        return np.where(hidden, risks * (not hidden.all()), np.nan)  # The first click is safe.
