"""Russian draughts, giveaway and English checkers."""
