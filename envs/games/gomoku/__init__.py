"""Five in a row, and tic-tac-toe as its smallest case."""
