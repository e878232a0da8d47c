"""The Go Text Protocol, version 2, as Reversi's programs speak it."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from plygym.arena.engines.agent import Engine, Say, Served
from plygym.arena.engines.process import Process
from plygym.envs.compiled.bits import Array
from plygym.envs.core.agent import Briefing
from plygym.envs.core.notation import cell_name, cell_of, parse_cell
from plygym.envs.core.states import States
from plygym.envs.errors import InputError
from plygym.envs.factory import make_states

_SIDE, _PASS = 8, 64
_COLOURS = "black", "white"
_WIDEST_SEARCH = 200_000

Moves = list[tuple[int, int]]  # Each one's player and action.


def _name(action: int) -> str:
    return "pass" if action == _PASS else cell_name(action, _SIDE)


def _way_to(start: States, observation: Array) -> tuple[Moves, States] | None:
    """Moves from a position to the one that a mover sees, and that position."""
    states, steps = start, list[tuple[Array, Array, Array]]()
    allowed = np.append(observation[2].ravel() == 0, True)
    while 0 < len(states) <= _WIDEST_SEARCH:
        for row in np.flatnonzero((states.observations == observation).all(axis=(1, 2, 3))):
            found, moves = states[[row]], Moves()
            for parents, players, actions in reversed(steps):
                moves.insert(0, (int(players[row]), int(actions[row])))
                row = parents[row]
            return moves, found
        parents, actions = np.nonzero(states.masks * allowed * ~states.terminated[:, None])
        if not len(parents):
            break
        players, states = states.players[parents], states[parents].step(actions)
        new = np.unique(states.keys(), return_index=True)[1]
        states = states[new]
        steps.append((parents[new], players[new], actions[new]))
    return None


class GtpEngine(Engine):
    """An outside program that speaks GTP."""

    def prepare(self, briefing: Briefing) -> None:
        super().prepare(briefing)
        self.first = make_states(briefing.game, 1)
        self.games: dict[int, tuple[Moves, States]] = {}
        self.told: Moves = []

    def _ask(self, process: Process, command: str, may_refuse: bool = False) -> str:
        process.send(command)
        while (line := process.line())[0] not in "=?":
            pass
        if line[0] == "?" and not may_refuse:
            raise process.failure(f"refused with {line[1:].strip()!r}")
        return line[1:].strip()

    def greet(self, process: Process, setup: list[str]) -> None:
        for command in (f"boardsize {_SIDE}", "clear_board", *setup):
            self._ask(process, command)
        self.told = []

    def _history(self, observation: Array, slot: int) -> tuple[Moves, States]:
        """GTP takes moves and no position, while an agent sees only positions."""
        for earlier, start in (self.games.get(slot, ([], self.first)), ([], self.first)):
            if way := _way_to(start, observation):
                self.games[slot] = earlier + way[0], way[1]
                return self.games[slot]
        raise InputError(
            "GTP cannot set up a position, and no moves from the start were found to this one: "
            "an engine's game must begin within about 10 moves of the start"
        )

    def start(self, slots: Array, seeds: Array) -> None:
        super().start(slots, seeds)
        for slot in np.asarray(slots).tolist():
            self.games.pop(slot, None)

    def move(self, process: Process, observation: Array, slot: int) -> tuple[int, str]:
        moves, position = self._history(observation, int(slot))
        if position.masks[0, _PASS]:
            return _PASS, "pass"
        if moves[: len(self.told)] != self.told:
            self._ask(process, "clear_board")
            self.told = []
        for player, action in moves[len(self.told) :]:
            # Some programs want to hear of a pass, and others refuse one.
            self._ask(process, f"play {_COLOURS[player]} {_name(action)}", action == _PASS)
        player = int(position.players[0])
        answer = self._ask(process, f"genmove {_COLOURS[player]}")
        row, column = cell_of(answer)
        action = _SIDE * row + column if 0 <= row < _SIDE and column < _SIDE else -1
        self.told = [*moves, (player, action)]
        return action, answer

    @staticmethod
    def serve(served: Served, lines: Iterable[str], say: Say, version: str) -> None:
        server = _Server(served, version)
        for line in lines:
            words = line.partition("#")[0].split()
            number = words.pop(0) if words and words[0].isdecimal() else ""
            if not words:
                continue
            try:
                say(f"={number} {server.answer(words[0].lower(), words[1:]) or ''}\n")
            except InputError as error:
                say(f"?{number} {error}\n")
            if words[0].lower() == "quit":
                return


class _Server:
    def __init__(self, served: Served, version: str) -> None:
        self.served, self.positions = served, [make_states(served.game.spec.name, 1)]
        # Each with its number of arguments. An agent's budget is a count, so no clock binds it.
        self.commands: dict[str, tuple[int, Any]] = {
            "protocol_version": (0, lambda: "2"),
            "name": (0, lambda: "plygym"),
            "version": (0, lambda: version),
            "known_command": (1, lambda name: str(name in self.commands).lower()),
            "list_commands": (0, lambda: "\n".join(self.commands)),
            "quit": (0, str),
            "boardsize": (1, self.set_size),
            "clear_board": (0, self.clear),
            "komi": (1, lambda _: ""),
            "time_settings": (3, lambda *_: ""),
            "time_left": (3, lambda *_: ""),
            "play": (2, self.play),
            "genmove": (1, self.generate),
            "undo": (0, self.undo),
            "showboard": (0, self.show),
            "final_score": (0, self.score),
            "list_games": (0, lambda: "Othello"),
            "set_game": (1, self.set_game),
        }

    def answer(self, name: str, arguments: list[str]) -> Any:
        if name not in self.commands:
            raise InputError("unknown command")
        wanted, command = self.commands[name]
        if len(arguments) != wanted:
            raise InputError("syntax error")
        return command(*arguments)

    def set_size(self, size: str) -> None:
        if size != str(_SIDE):
            raise InputError("unacceptable size")
        self.clear()

    def set_game(self, name: str) -> None:
        if name.lower() not in ("othello", "reversi"):
            raise InputError("unsupported game")

    def clear(self) -> None:
        del self.positions[1:]
        self.served.new_game()

    def _turn_of(self, colour: str) -> States | None:
        """The position with that colour to move, if need be after a pass that nobody told."""
        if not re.fullmatch("b|w|black|white", colour.lower()):
            raise InputError("syntax error")
        position, player = self.positions[-1], "bw".index(colour[0].lower())
        if (
            not position.terminated[0]
            and position.players[0] != player
            and position.masks[0, _PASS]
        ):
            position = position.step([_PASS])
        return position if position.players[0] == player and not position.terminated[0] else None

    def play(self, colour: str, move: str) -> None:
        position = self._turn_of(colour)
        action = _PASS if move.lower() == "pass" else parse_cell(move, _SIDE, _SIDE)
        if action == _PASS and self.positions[-1].terminated[0]:
            return self.positions.append(self.positions[-1])
        if position is None or not position.masks[0, action]:
            raise InputError("illegal move")
        return self.positions.append(position.step([action]))

    def generate(self, colour: str) -> str:
        position, action = self._turn_of(colour), _PASS
        if position is not None:
            action = self.served.action(
                position.observations[0], position.masks[0], position.players[0]
            )
        elif not self.positions[-1].terminated[0]:
            raise InputError(f"it is not {colour}'s turn")
        self.play(colour, _name(action))
        return _name(action)

    def undo(self) -> None:
        if len(self.positions) == 1:
            raise InputError("cannot undo")
        self.positions.pop()

    def show(self) -> str:
        cells = self.positions[-1].positions()[0]
        return "".join(f"\n{cells[first : first + _SIDE]}" for first in range(0, _PASS, _SIDE))

    def score(self) -> str:
        """The empty cells go to the winner."""
        if not self.positions[-1].terminated[0]:
            raise InputError("cannot score")
        black, white, empty = map(self.positions[-1].positions()[0][:_PASS].count, "XO-")
        return f"{'BW'[white > black]}+{abs(black - white) + empty}" if black != white else "0"
