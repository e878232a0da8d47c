"""Piskvork's and Gomocup's .psq: a header, a line for each move, and the players' names."""

import re
from collections.abc import Iterator
from pathlib import Path

from plygym.envs.core import pgn
from plygym.envs.core.records import (
    BadGame,
    Format,
    GameRecord,
    Settings,
    first_state,
    play_moves,
    scores_of,
)
from plygym.envs.errors import InputError

_HEADER = re.compile(r"piskvorky?\s+([0-9]{1,4})\s*x\s*([0-9]{1,4})\b.*", re.IGNORECASE)
_MOVE = re.compile(r"([0-9]{1,4}\s*,\s*[0-9]{1,4})\s*(?:,\s*-?[0-9]*)?")
_RULE = re.compile(r"[0-9]+\s*,\s*(standard|renju|caro).*", re.IGNORECASE)
_MOST_LINES = 2000  # The largest board has 1,024 cells.

Lines = list[tuple[int, str]]


def _read_game(lines: Lines, settings: Settings) -> GameRecord | BadGame:
    header = _HEADER.fullmatch(lines[0][1])
    if not header:
        raise InputError(f"a .psq begins like 'Piskvorky 15x15, 8:8, 0', not {lines[0][1][:30]!r}")
    found = [(number, _MOVE.fullmatch(line)) for number, line in lines[1:]]
    moves = [(number, move[1]) for number, move in found if move]
    rest = lines[1 + len(moves) :]
    for count, (number, move) in enumerate(found[: len(moves) + 1], 1):
        line = lines[count][1]
        if not move and (count <= len(moves) or re.match(r"[0-9]+\s*,\s*([0-9]|$)", line)):
            return BadGame(f"line {number}, move {count}", f"{line[:30]!r} is not column,row,time")
    rules = [rule[1].lower() for _, line in rest if (rule := _RULE.fullmatch(line))]
    if rules and rules != ["standard"]:
        raise InputError(f"this is another game, {rules[0]}")
    names = [line for _, line in rest if not re.fullmatch(r"-?[0-9]+(,.*)?", line)]
    size = {"columns": int(header[1]), "rows": int(header[2])}
    # Few files name their rule. One that goes on after a line of six shows it.
    faults = []
    for rule_options in [{"exact": True}] if rules else [{}, {"exact": True}]:
        setting = settings("gomoku", **size, **rule_options)
        states = first_state(setting.game, None)
        actions = play_moves(setting.game, states, moves)
        if not isinstance(actions, BadGame):
            tags = dict(zip(("Black", "White"), names, strict=False))
            return GameRecord(setting, actions, scores_of(setting.game, states), tags)
        faults.append(actions)
        if "exact" in setting.options:
            break
    return faults[-1]


def _games(path: Path) -> Iterator[Lines]:
    lines: Lines = []
    for number, line in pgn.text_lines(path):
        if lines and _HEADER.fullmatch(line):
            yield lines
            lines = []
        lines += [(number, line)] * bool(line)
        if len(lines) > _MOST_LINES:
            raise InputError(f"{path}, line {number}: a game has at most {_MOST_LINES:,} lines")
    if lines:
        yield lines


def _read(path: Path, settings: Settings) -> Iterator[GameRecord | BadGame]:
    for lines in _games(path):
        try:
            yield _read_game(lines, settings)
        except InputError as error:
            yield BadGame(f"line {lines[0][0]}", str(error))


def _write(record: GameRecord) -> str:
    record.check_legal()
    options = record.setting.game.options
    if record.is_posed or options.connect != 5:
        raise InputError("a .psq holds five in a row from an empty board; .jsonl holds any game")
    header = f"Piskvorky {options.columns}x{options.rows}, 11:11, 0"
    moves = (
        f"{cell % options.columns + 1},{cell // options.columns + 1},0" for cell in record.actions
    )
    names = [" ".join(record.tags.get(colour, "").split()) or "?" for colour in ("Black", "White")]
    # A name must not be taken for a move or a header.
    names = [f"'{name}'" if re.match("-?[0-9]|piskvork", name.lower()) else name for name in names]
    return "\n".join([header, *moves, *names, "-1", *["1,Standard"] * options.exact, ""])


PSQ = Format(_read, _write)
