"""Piskvork's protocol, which Gomocup uses. A cell is `column,row`, each from 0."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile, zip_longest

import numpy as np

from plygym.arena.engines.agent import Engine, Say, Served
from plygym.arena.engines.process import Process
from plygym.envs.compiled.bits import Array
from plygym.envs.core.agent import Briefing
from plygym.envs.core.game import Game
from plygym.envs.errors import InputError

_EMPTY, _OWN, _OTHER = range(3)  # As the protocol numbers them.


def _numbers(text: str, count: int) -> list[int]:
    """Or none, if the text is not that many with commas between them."""
    is_right = re.fullmatch(",".join([r"\s*[0-9]{1,4}\s*"] * count), text)
    return [int(each) for each in text.split(",")] if is_right else []


def _check(game: Game) -> None:
    if game.options.connect != 5:
        raise InputError(f"Piskvork is for five in a row, not {game.options.connect}")


class PiskvorkEngine(Engine):
    """An outside program that speaks Piskvork's protocol."""

    def prepare(self, briefing: Briefing) -> None:
        super().prepare(briefing)
        _check(self.game)
        self.told = np.zeros(self.shape[1:], np.int8)

    def _ask(self, process: Process, command: str, may_refuse: bool = False) -> str:
        process.send(command)
        while True:
            line = process.line()
            if line.upper().startswith(("ERROR", "UNKNOWN")):
                if not may_refuse:
                    raise process.failure(f"refused with {line!r}")
                return line
            if re.fullmatch(r"OK|(SUGGEST )?-?\d+\s*,\s*-?\d+", line.upper()):
                return line

    def greet(self, process: Process, setup: list[str]) -> None:
        rows, columns = self.told.shape
        self._ask(process, f"START {rows}" if rows == columns else f"RECTSTART {columns},{rows}")
        process.send("\n".join([f"INFO rule {self.game.options.exact:d}", *setup]))
        self.told[:] = _EMPTY

    def move(self, process: Process, observation: Array, slot: int) -> tuple[int, str]:
        board = _OWN * observation[0] + _OTHER * observation[1]
        changed = np.argwhere(board != self.told)
        if len(changed) == 1 and (board - self.told)[tuple(changed[0])] == _OTHER:
            command = "TURN {1},{0}".format(*changed[0])
        else:
            if self.told.any():
                self._ask(process, "RESTART", may_refuse=True)
            # The stones go in turns, and the other side's comes last.
            stones = [
                [f"{column},{row},{owner}" for row, column in np.argwhere(board == owner)]
                for owner in (_OTHER, _OWN)
            ]
            turns = [each for pair in zip_longest(*stones) for each in pair if each]
            command = "\n".join(["BOARD", *reversed(turns), "DONE"]) if turns else "BEGIN"
        answer = self._ask(process, command)
        if answer.upper().startswith("SUGGEST "):
            answer = self._ask(process, f"PLAY {answer[8:]}")
        column, row = _numbers(answer, 2) or board.shape[::-1]
        if row >= board.shape[0] or column >= board.shape[1]:
            return -1, answer
        self.told, self.told[row, column] = board, _OWN
        return row * board.shape[1] + column, answer

    @staticmethod
    def serve(served: Served, lines: Iterable[str], say: Say, version: str) -> None:
        _check(served.game)
        server, texts = _Server(served, version), filter(None, map(str.strip, lines))
        for line in texts:
            name, _, argument = line.partition(" ")
            if name.upper() == "END":
                return
            try:
                if answer := server.answer(name.upper(), argument.strip(), texts):
                    say(answer)
            except InputError as error:
                say(f"ERROR {error}")


class _Server:
    def __init__(self, served: Served, version: str) -> None:
        self.served, self.version, self.rule = served, version, f"{served.game.options.exact:d}"
        self.board = np.zeros(served.game.shape[1:], np.int8)

    def answer(self, name: str, argument: str, later: Iterator[str]) -> str | None:
        match name:
            case "START" | "RECTSTART":
                self._resize(_numbers(argument if name != "START" else f"{argument},{argument}", 2))
            case "RESTART":
                self._clear()
            case "TAKEBACK":
                self.board[self._cell(_numbers(argument, 2))] = _EMPTY
            case "BEGIN":
                return self._move()
            case "TURN":
                self._put([*_numbers(argument, 2), _OTHER])
                return self._move()
            case "BOARD":
                stones = list(takewhile(lambda line: line.upper() != "DONE", later))
                self._clear()
                for stone in stones:
                    self._put(_numbers(stone, 3))
                return self._move()
            case "INFO":  # It gets no answer. An agent's budget is a count, so no clock binds it.
                key, _, value = argument.lower().partition(" ")
                self.rule = value.strip() if key == "rule" else self.rule
                return None
            case "ABOUT":
                return f'name="plygym", version="{self.version}"'
            case _:
                return f"UNKNOWN {name} is not a command"
        return "OK"

    def _resize(self, size: list[int]) -> None:
        if not size:
            raise InputError("a board's size is a number, or its width and its height")
        if tuple(size[::-1]) != self.board.shape:
            self._change(columns=size[0], rows=size[1])
            self.board = np.zeros(self.served.game.shape[1:], np.int8)
        self._clear()
        self._move()  # So that no move of the game waits for the compiler.
        self._clear()

    def _change(self, **options: object) -> None:
        served = self.served
        game = served.game.spec.build(vars(served.game.options) | options)
        self.served = Served(game, served.spec, served.seed)
        self.served.new_game()

    def _clear(self) -> None:
        self.board[:] = _EMPTY
        self.served.new_game()

    def _cell(self, numbers: list[int]) -> tuple[int, int]:
        rows, columns = self.board.shape
        if len(numbers) != 2 or numbers[0] >= columns or numbers[1] >= rows:
            raise InputError(f"a cell is column,row, from 0,0 to {columns - 1},{rows - 1}")
        return numbers[1], numbers[0]

    def _put(self, stone: list[int]) -> None:
        cell = self._cell(stone[:-1])
        if self.board[cell] != _EMPTY or stone[-1] not in (_OWN, _OTHER):
            raise InputError(f"no stone of {stone[-1]} can go on {stone[0]},{stone[1]}")
        self.board[cell] = stone[-1]

    def _move(self) -> str:
        if self.rule not in ("0", "1"):
            raise InputError(
                f"the rules played are 0, five or more, and 1, just five; not {self.rule}"
            )
        if self.served.game.options.exact != (self.rule == "1"):
            self._change(exact=self.rule == "1")
        planes = np.array([self.board == each for each in (_OWN, _OTHER, _EMPTY)], np.int8)
        if not planes[2].any():
            raise InputError("the board is full")
        row, column = divmod(self.served.action(planes, planes[2].ravel()), self.board.shape[1])
        self.board[row, column] = _OWN
        return f"{column},{row}"
