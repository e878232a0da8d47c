"""What the searches know of the draughts games."""
