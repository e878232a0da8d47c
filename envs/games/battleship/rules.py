"""The rules of firing at a hidden fleet."""

from plygym.envs.compiled.bits import Array, i64
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import fill, mark_equal
from plygym.envs.core.rules import Rules
from plygym.envs.core.state import End
from plygym.envs.games.battleship.placement import place_fleet
from plygym.envs.games.battleship.sea import MARKS, WATER, Mark, Sea, hull_of


@rule
def launch(sea: Sea, placed: int) -> None:
    """Begin the battle, with the first `placed` ships where they are placed."""
    for cell in range(sea.rows * sea.columns):
        sea.seen[cell] = Mark.UNKNOWN
        sea.ship_at[cell] = WATER
    for kind in range(sea.kinds):
        sea.afloat[kind] = 0
    sea.shots = sea.unhit = 0
    for ship in range(sea.ships):
        sea.health[ship] = sea.length[ship]
        sea.unhit += sea.length[ship]
        sea.afloat[sea.kind[ship]] += 1
        bow = i64(sea.row[ship]) * sea.columns + sea.column[ship]
        for step in range(i64(sea.length[ship]) if ship < placed else 0):
            sea.ship_at[bow + step * (sea.columns if sea.vertical[ship] else 1)] = ship


@rule
def start(sea: Sea) -> None:
    if sea.odds[-1] > 0:
        place_fleet(sea)
        launch(sea, sea.ships)


@rule
def _rule_out(sea: Sea, row: int, column: int) -> None:
    if 0 <= row < sea.rows and 0 <= column < sea.columns:
        cell = row * sea.columns + column
        if sea.seen[cell] == Mark.UNKNOWN:
            sea.seen[cell] = Mark.EMPTY


@rule
def _sink(sea: Sea, ship: int) -> None:
    sea.afloat[sea.kind[ship]] -= 1
    top, left, bottom, right = hull_of(sea, ship)
    for row in range(top - 1, bottom + 1):
        for column in range(left - 1, right + 1):
            if top <= row < bottom and left <= column < right:
                sea.seen[row * sea.columns + column] = Mark.SUNK
            elif not sea.touching:
                _rule_out(sea, row, column)


@rule
def fire(sea: Sea, cell: int) -> bool:
    """Fire at `cell`, record in `sea` what the attacker learns, and return whether it hit."""
    ship = sea.ship_at[cell]
    if ship == WATER:
        sea.seen[cell] = Mark.MISS
        return False
    if sea.seen[cell] != Mark.UNKNOWN:
        return False
    sea.seen[cell] = Mark.HIT
    sea.unhit -= 1
    sea.health[ship] -= 1
    if sea.health[ship] == 0:
        _sink(sea, ship)
    elif not sea.touching:
        row, column = divmod(cell, sea.columns)
        for corner in range(4):
            _rule_out(sea, row + (corner & 2) - 1, column + 2 * (corner & 1) - 1)
    return True


@rule
def is_out_of_shots(sea: Sea) -> bool:
    return bool(sea.shots >= 2 * sea.rows * sea.columns)


@rule
def is_legal(sea: Sea, cell: int) -> bool:
    return True  # A pointless shot is wasted, not illegal.


@rule
def apply(sea: Sea, cell: int) -> None:
    sea.wasted = sea.seen[cell] != Mark.UNKNOWN
    sea.reward[0] += sea.hit_reward if fire(sea, cell) else sea.miss_reward
    sea.shots += 1
    if sea.unhit == 0 or is_out_of_shots(sea):
        sea.end = End.TERMINATED if sea.unhit == 0 else End.TRUNCATED
        sea.score[0] = sea.shots + sea.unhit


@rule
def mask(sea: Sea, legal: Array) -> None:
    mark_equal(legal, sea.seen, Mark.UNKNOWN.value)


@rule
def observe(sea: Sea, player: int, planes: Array) -> None:
    """A plane for each `Mark`, then for each length a plane filled with the number afloat."""
    for mark in range(MARKS):
        mark_equal(planes[mark], sea.seen, mark)
    for kind in range(sea.kinds):
        fill(planes[MARKS + kind], sea.afloat[kind])


RULES = Rules(start, is_legal, apply, observe, mask=mask)
