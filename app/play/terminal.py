"""Play by typing, in the game's notation."""

import sys
from collections.abc import Callable

import numpy as np

from plygym.arena.reporting.layout import width_of, wrapped
from plygym.envs.core.errors import InputError, MissingExtraError
from plygym.envs.core.notation import labelled_grid
from plygym.play.session import Sitting

_CLEAR_SCREEN = "\x1b[2J\x1b[3J\x1b[H"
_SHORT = {"s": "save", "l": "load", "y": "code", "q": "quit", "exit": "quit", "?": "help"}


def _say(text: str) -> None:
    if text:
        print(wrapped(text, width_of(sys.stdout)))


class Terminal:
    def __init__(self, sitting: Sitting) -> None:
        self.sitting = sitting
        self.commands: dict[str, Callable[[str], str]] = {
            "moves": lambda _: " ".join(sitting.match.moves()),
            "hint [AGENT]": sitting.hint,
            "undo": lambda _: sitting.undo(),
            "save [FILE]": sitting.save,
            "load [FILE]": sitting.load,
            "new": lambda _: sitting.new(),
            "help": lambda _: self._help(),
        }
        if sitting.has_mines:
            self.commands |= {"flag CELL": sitting.flag, "odds": lambda _: self._odds()}
        if sitting.has_codes:
            self.commands["code CODE"] = sitting.code
        self.viewer = sitting.match.viewer

    def _help(self) -> str:
        example = next(iter(self.sitting.match.moves()), None)
        move = f"a move, such as {example}, or " if example else ""
        return f"Type {move}{', '.join(self.commands)} or quit."

    def _odds(self) -> str:
        risks = 100 * self.sitting.risks()
        symbols = np.where(np.isnan(risks), ".", np.char.mod("%.0f", risks))
        return labelled_grid(symbols, room=width_of(sys.stdout))

    def _board(self) -> str:
        sitting = self.sitting
        game, record = sitting.match.game, sitting.match.record()
        return game.text(record, sitting.flags) if sitting.has_mines else game.text(record)  # type: ignore[call-arg]

    def _obey(self, line: str) -> str:
        word, _, rest = line.partition(" ")
        word = _SHORT.get(word.lower(), word.lower()) if not rest.strip().isdigit() else word
        if word == "quit":
            raise EOFError
        for usage, command in self.commands.items():
            if usage.split()[0] == word:
                return command(rest.strip())
        return self.sitting.move(line)

    def run(self) -> None:
        """Return at quit or at the end of the input, and at the game's end if nobody plays."""
        sitting, shown = self.sitting, None
        _say(f"{sitting.heading()}\n{self._help() * (None in sitting.match.players)}")
        try:
            while True:
                match = sitting.match
                is_agents_turn = not match.is_over and not match.awaits_person
                if match.viewer != self.viewer and match.game.has_secrets and not match.is_over:
                    input(f"{_CLEAR_SCREEN}Hand over to player {match.viewer}, and press Enter.")
                self.viewer = match.viewer
                if self._board() != shown and not (is_agents_turn and None in match.players):
                    shown = self._board()
                    print(f"\n{shown}")
                    _say(sitting.ending() * match.is_over)
                if is_agents_turn:
                    _say(sitting.let_agent_move())
                elif None not in match.players:
                    return
                elif line := input(
                    f"player {match.mover}> " if match.players == [None, None] else "> "
                ).strip():
                    try:
                        _say(self._obey(line))
                    except (InputError, MissingExtraError, OSError) as error:
                        _say(str(error))
        except EOFError:
            print()
