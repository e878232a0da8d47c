"""Stepping through recorded games."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from plygym.arena.reporting.layout import width_of, wrapped
from plygym.envs.core.game import Record
from plygym.envs.core.records import GameRecord


def _printable(text: str) -> str:
    """A file's tags must not steer a terminal."""
    return "".join(each if each.isprintable() else " " for each in text[:200])


def names(record: GameRecord) -> list[str]:
    game = record.setting.game
    return [_printable(record.tags.get(side, side)) for side in game.sides[: game.spec.players]]


def describe(record: GameRecord) -> str:
    return " against ".join(names(record))


class Viewer:
    """A place in a list of games."""

    def __init__(self, records: Sequence[GameRecord], first_number: int) -> None:
        self.records, self.first_number = records, first_number
        self.open(0)

    def open(self, index: int) -> None:
        self.index = index % len(self.records)
        self.record = self.records[self.index]
        self.game, self.moves = self.record.setting.game, self.record.moves
        history = self.record.history()
        history["seat"] = self.record.seat or 0  # Whose secrets show.
        stops = [state for state in history[:-1] if not self.game.is_mid_move(state)]
        self.states, self.place = [*stops, history[-1]], 0

    def go_to(self, place: int) -> None:
        self.place = max(0, min(place, len(self.states) - 1))

    @property
    def state(self) -> Record:
        return self.states[self.place]

    @property
    def is_at_end(self) -> bool:
        return self.place == len(self.states) - 1

    def heading(self) -> str:
        return f"{self.record.game}, game {self.first_number + self.index}"

    def caption(self) -> str:
        move = (
            f"Move {self.place} of {len(self.moves)}: {self.moves[self.place - 1]}"
            if self.place
            else "The start"
        )
        is_scored = self.is_at_end and self.record.scores
        scores = ", ".join(
            f"{name} {score:g}"
            for name, score in zip(names(self.record), self.record.scores or (), strict=False)
        )
        return f"{move}. The result: {scores}" if is_scored else move

    def commands(self) -> list[tuple[str, str, Callable[[], None]]]:
        """Each one's label, key and action."""
        commands: list[tuple[str, str, Callable[[], None]]] = [
            ("Forward", "f", lambda: self.go_to(self.place + 1)),
            ("Back", "b", lambda: self.go_to(self.place - 1)),
            ("Start", "s", lambda: self.go_to(0)),
            ("End", "e", lambda: self.go_to(len(self.states))),
            ("Next game", "n", lambda: self.open(self.index + 1)),
            ("Previous game", "p", lambda: self.open(self.index - 1)),
        ]
        return commands[: None if len(self.records) > 1 else -2]


def step_in_terminal(viewer: Viewer) -> None:
    """Where nobody can type, every position of every game is printed."""
    width, actions = width_of(sys.stdout), {key: action for _, key, action in viewer.commands()}
    keys = ", ".join(f"{key} {label.lower()}" for label, key, _ in viewer.commands())
    is_asked = True
    while True:
        if not viewer.place:
            print(wrapped(f"\n{viewer.heading()}: {describe(viewer.record)}", width))
        print(f"\n{viewer.game.text(viewer.state)}\n{wrapped(viewer.caption(), width)}")
        line = ""
        if is_asked:
            is_asked = False
            with suppress(EOFError):
                line = (
                    input(wrapped(f"Enter or {keys}, a move's number, q quit", width) + "\n> ")
                    .strip()
                    .lower()
                )
                is_asked = True
        if line[:1] == "q" or (
            not line and viewer.is_at_end and viewer.record is viewer.records[-1]
        ):
            return
        if line.isdecimal() and len(line) < 10:
            viewer.go_to(int(line))
        else:
            actions.get(line[:1] or ("n" if viewer.is_at_end else "f"), lambda: None)()
