"""Connect Four for plygym. An action is a column."""

import plygym
from plygym import kit

ROWS, COLUMNS, CONNECT = 6, 7, 4
EMPTY = -1  # Any other cell holds the player whose disc it is.

STATE = kit.state_dtype(("cells", "i1", (ROWS, COLUMNS)), ("discs", "i1"))


def start(board):
    board.cells[:] = EMPTY
    board.discs = 0


def is_legal(board, column):
    return board.cells[0, column] == EMPTY


@kit.rule
def run_length(board, row, column, down, right):
    """How many more discs like the one in a cell follow it in one direction."""
    owner, length = board.cells[row, column], 0
    row, column = row + down, column + right
    while 0 <= row < ROWS and 0 <= column < COLUMNS and board.cells[row, column] == owner:
        row, column, length = row + down, column + right, length + 1
    return length


@kit.rule
def connects(board, row, column):
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
        ahead = run_length(board, row, column, down, right)
        if 1 + ahead + run_length(board, row, column, -down, -right) >= CONNECT:
            return True
    return False


def apply(board, column):
    mover, row = board.player, ROWS - 1
    while board.cells[row, column] != EMPTY:
        row -= 1
    board.cells[row, column] = mover
    board.discs += 1
    board.player = 1 - mover
    if connects(board, row, column):
        kit.declare(board, mover)
    elif board.discs == ROWS * COLUMNS:
        kit.declare(board, kit.NOBODY)


def observe(board, player, planes):
    """The player's discs, and the other side's."""
    for row in range(ROWS):
        for column in range(COLUMNS):
            planes[0, row * COLUMNS + column] = board.cells[row, column] == player
            planes[1, row * COLUMNS + column] = board.cells[row, column] == 1 - player


def restore(board, planes):
    start(board)
    for cell in range(ROWS * COLUMNS):
        row, column = divmod(cell, COLUMNS)
        if planes[0, cell] or planes[1, cell]:
            board.cells[row, column] = board.player if planes[0, cell] else 1 - board.player
            board.discs += 1
            if not board.end and connects(board, row, column):
                kit.declare(board, board.cells[row, column])
    if not board.end and board.discs == ROWS * COLUMNS:
        kit.declare(board, kit.NOBODY)


def evaluate(board):
    """A disc near the middle lies on more lines."""
    worth = 0
    for row in range(ROWS):
        for column in range(COLUMNS):
            if board.cells[row, column] != EMPTY:
                sign = 1 if board.cells[row, column] == board.player else -1
                worth += sign * min(column, COLUMNS - 1 - column)
    return worth


class ConnectFour(kit.Game):
    rules = kit.Rules(start, is_legal, apply, observe, restore, evaluate)

    def layout(self):
        return kit.Layout(STATE, ROWS, COLUMNS, highs=(1, 1), actions=COLUMNS)

    def symmetries(self):
        mirror = range(COLUMNS - 1, -1, -1)
        cells = [[row * COLUMNS + column for column in mirror] for row in range(ROWS)]
        return [kit.Symmetry(cells, mirror)]


plygym.register_game(
    kit.GameSpec("connect-four", ConnectFour, "Drop four discs in a row", players=2, opening=2)
)
