"""The seven ways to hide a fleet. They fill `row`, `column` and `vertical` for each ship."""

from plygym.envs.battleship.sea import PLACEMENTS, Sea, extent
from plygym.envs.bits import ZERO, Bits, bit, count, nth, span, wide
from plygym.envs.chance import below, fraction
from plygym.envs.jit import rule

EDGES, SIDE, ONE_DIRECTION, TWO_DIRECTIONS, RANDOM, CENTRE, UNIFORM = range(len(PLACEMENTS))
HORIZONTAL, VERTICAL, EITHER = range(3)

_FIRST_BAND = 4


@rule
def _moor(sea: Sea, ship: int, row: int, column: int, vertical: bool) -> None:
    """Put a ship down, and block the cells that no later ship may take."""
    sea.row[ship], sea.column[ship], sea.vertical[ship] = row, column, vertical
    rows, columns = extent(sea, ship)
    cells = span(column, columns)
    halo = 0 if sea.touching else 1
    cells |= (cells << halo) | (cells >> halo)
    for near in range(max(0, row - halo), min(sea.rows, row + rows + halo)):
        sea.blocked[near] |= cells


@rule
def _berths(sea: Sea, length: int, row: int, vertical: bool) -> Bits:
    """The cells of a row where a ship can begin and lie wholly in `room`."""
    if vertical and row + length > sea.rows:
        return ZERO
    starts = sea.room[row]
    for step in range(1, length):
        starts &= sea.room[row + step] if vertical else sea.room[row] >> step
    return starts


@rule
def _drop(sea: Sea, ship: int, direction: int) -> bool:
    """Moor a ship at a uniformly random berth in `room`, if there is one."""
    length = wide(sea.length[ship])
    if length == 1:
        direction = HORIZONTAL
    first, last = int(direction == VERTICAL), int(direction != HORIZONTAL)
    berths = 0
    for vertical in range(first, last + 1):
        for row in range(sea.rows):
            berths += count(_berths(sea, length, row, vertical == 1))
    skipped = below(sea, berths)
    for vertical in range(first, last + 1):
        for row in range(sea.rows):
            starts = _berths(sea, length, row, vertical == 1)
            if skipped < count(starts):
                _moor(sea, ship, row, nth(starts, skipped), vertical == 1)
                return True
            skipped -= count(starts)
    return False


@rule
def _fence(sea: Sea, placement: int, side: int, growth: int) -> bool:
    """Set `room` to the free cells that a placement allows; return whether it can still grow."""
    top, bottom, left, right = 0, wide(sea.rows), 0, wide(sea.columns)
    if placement == CENTRE:
        top, bottom = max(0, bottom // 2 - 1 - growth), min(bottom, bottom // 2 + 1 + growth)
        left, right = max(0, right // 2 - 1 - growth), min(right, right // 2 + 1 + growth)
    elif placement == SIDE:
        band = _FIRST_BAND + growth
        if side == 0:
            bottom = min(bottom, band)
        elif side == 1:
            right = min(right, band)
        elif side == 2:
            top = max(0, bottom - band)
        else:
            left = max(0, right - band)
    for row in range(sea.rows):
        cells = span(left, right - left) if top <= row < bottom else ZERO
        if placement == EDGES and 0 < row < sea.rows - 1:
            cells = bit(0) | bit(sea.columns - 1)
        sea.room[row] = cells & ~sea.blocked[row]
    return bool((bottom - top) * (right - left) < sea.rows * sea.columns)


@rule
def _one_by_one(sea: Sea, placement: int, side: int) -> int:
    """Place each ship uniformly among its legal berths; return how many found one."""
    growth = 0
    for placed in range(sea.ships):
        ship = sea.ships - 1 - placed if placement == CENTRE else placed
        within = placement if sea.length[ship] > 1 or placement == CENTRE else RANDOM
        direction = EITHER
        if within == SIDE or within == ONE_DIRECTION:  # noqa: SIM109
            direction = side & 1
        elif within == TWO_DIRECTIONS:
            direction = (side + sea.turned[ship]) & 1
        while True:
            can_grow = _fence(sea, within, side, growth)
            if _drop(sea, ship, direction):
                break
            if not can_grow:
                return placed
            growth += 1
    return int(sea.ships)


@rule
def _independently(sea: Sea) -> int:
    """Place each ship as if the sea were empty; return how many went before the first clash.

    Keeping only the layouts without a clash makes all of them equally likely.
    """
    for ship in range(sea.ships):
        length = wide(sea.length[ship])
        across, down = max(0, sea.columns - length + 1), max(0, sea.rows - length + 1)
        vertical = below(sea, sea.rows * across + down * sea.columns) >= sea.rows * across
        row = below(sea, down if vertical else sea.rows)
        column = below(sea, sea.columns if vertical else across)
        cells = span(column, 1 if vertical else length)
        for near in range(row, row + (length if vertical else 1)):
            if sea.blocked[near] & cells:
                return ship
        _moor(sea, ship, row, column, vertical)
    return int(sea.ships)


@rule
def attempt(sea: Sea, placement: int) -> int:
    """Try once to place the fleet, and return how many ships went in before a dead end."""
    for row in range(sea.rows):
        sea.blocked[row] = ZERO
    if placement == UNIFORM:
        return _independently(sea)
    return _one_by_one(sea, placement, below(sea, 4))


@rule
def place_fleet(sea: Sea) -> None:
    """Draw a placement by its odds and hide the fleet. The game has checked that this ends."""
    luck = fraction(sea)
    placement = 0
    while sea.odds[placement] <= luck:
        placement += 1
    while attempt(sea, placement) < sea.ships:
        pass
